apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers:
      - secretbox:
          keys:
{{- range .EncryptionKeys }}
            - {name: {{ .Name }}, secret: {{ base64 .Secret | quote }}}
{{- end }}
