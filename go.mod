module dayclose

go 1.26
