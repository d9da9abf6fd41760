// Package install tests the binaries that users get, outside the checkout.
package install
