// Package pages tests dayclose's HTML pages in Chromium.
package pages
