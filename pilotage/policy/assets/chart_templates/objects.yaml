{{- /* These hold the module's code. They are read as a file, so that Helm never takes any of it for a template. */ -}}
{{ .Files.Get "files/objects.yaml" }}
