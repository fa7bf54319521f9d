module example.test/extension

go 1.26
