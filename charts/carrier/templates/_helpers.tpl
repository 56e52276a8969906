{{/* A cluster has one Carrier, so its objects have fixed names, and a second release is refused. */}}
{{- define "carrier.selector" -}}
app.kubernetes.io/name: carrier
app.kubernetes.io/component: controller
{{- end }}

{{- define "carrier.labels" -}}
{{ include "carrier.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "carrier.metadata" -}}
name: carrier
namespace: {{ .Release.Namespace }}
labels:
  {{- include "carrier.labels" . | nindent 2 }}
{{- end }}
