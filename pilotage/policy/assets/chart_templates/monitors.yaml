{{- if .Values.serviceMonitor.enabled }}
{{- range $object := .Files.Get "files/monitors.json" | mustFromJson }}
{{- $_ := merge $object.metadata.labels ($.Values.serviceMonitor.labels | default dict) }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
