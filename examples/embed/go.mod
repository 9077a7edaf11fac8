// A module of its own keeps this example's dependencies from the library's users.
module github.com/vktensor/vktensor/examples/embed

go 1.25.9

require (
	github.com/stretchr/testify v1.12.1
	github.com/vktensor/vktensor v0.0.0
	golang.org/x/text v0.34.0
)

require (
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/tidwall/btree v1.8.2 // indirect
	github.com/tidwall/tinylru v1.2.1 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
)

replace github.com/vktensor/vktensor => ../..
