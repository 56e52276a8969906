{{- with .Values.monitoring }}
{{- if .serviceMonitor.enabled }}
# Apart from the main Service, so that a load balancer on that one does not publish the metrics.
apiVersion: v1
kind: Service
metadata:
  name: carrier-metrics
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- include "carrier.labels" $ | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "carrier.selector" $ | nindent 4 }}
  ports:
    - {name: metrics, port: 7071, targetPort: health}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: carrier
  namespace: {{ $.Release.Namespace }}
  labels: {{ include "carrier.labels" $ | fromYaml | merge (deepCopy .serviceMonitor.labels) | toJson }}
spec:
  selector:
    matchLabels:
      {{- include "carrier.selector" $ | nindent 6 }}
  endpoints:
    # The label namespace is a Squad's, and must not be replaced with Carrier's own.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- if .alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: carrier
  namespace: {{ $.Release.Namespace }}
  labels: {{ include "carrier.labels" $ | fromYaml | merge (deepCopy .alerts.labels) | toJson }}
spec:
  {{- $.Files.Get "monitoring/alerts.yaml" | trim | nindent 2 }}
{{- end }}
{{- if .grafana.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: carrier-grafana
  namespace: {{ $.Release.Namespace }}
  labels: {{ include "carrier.labels" $ | fromYaml | merge (deepCopy .grafana.labels) | toJson }}
data:
  carrier.json: {{ $.Files.Get "monitoring/grafana.json" | quote }}
{{- end }}
{{- end }}
