{{- range $component, $deployment := .Files.Get "files/deployments.json" | mustFromJson }}
{{- $values := index $.Values $component }}
{{- $pod := $deployment.spec.template.spec }}
{{- $container := first $pod.containers }}
{{- $_ := set $container "image" (required "Set image to Pilotage's own image." $.Values.image) }}
{{- $_ = set $container "resources" ($values.resources | default dict) }}
{{- if eq $component "admission" }}
{{- $_ = set $deployment.spec "replicas" (int $values.replicas) }}
{{- end }}
{{- with $.Values.pullSecret }}
{{- $_ = set $pod "imagePullSecrets" (append ($pod.imagePullSecrets | default list) (dict "name" .)) }}
{{- end }}
{{- range $field := list "nodeSelector" "tolerations" "priorityClassName" }}
{{- with index $.Values $field }}
{{- $_ = set $pod $field . }}
{{- end }}
{{- end }}
---
{{ toYaml $deployment }}
{{- end }}
