# An API server accepts this file, but its pods have not been run. docs/deploying.md makes what it mounts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: writ
spec:
  replicas: 3
  selector:
    matchLabels: {app: writ}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: writ}
    spec:
      automountServiceAccountToken: false # Set it if the issuers file has this cluster's token_file.
      enableServiceLinks: false # They would be named WRIT_…, as the flags' variables are.
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: writ
          image: registry.example.com/writ:VERSION
          env:
            - {name: WRIT_PUBLIC_URL, value: "https://writ.example.com"}
            - {name: WRIT_MANDATES, value: /mandates}
            - {name: WRIT_TLS_CERT, value: /tls/tls.crt}
            - {name: WRIT_TLS_KEY, value: /tls/tls.key}
            - name: WRIT_STORE
              valueFrom:
                secretKeyRef: {name: writ-store, key: url}
          ports:
            - {name: https, containerPort: 8750}
            - {name: grpc, containerPort: 50051}
          startupProbe: # A replica listens only after it has migrated the store.
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          lifecycle:
            preStop: # Lets the Service drop the pod before it stops listening.
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: # No subPath: such a mount never sees a change.
            - {name: keys, mountPath: /data/keys, readOnly: true}
            - {name: principals, mountPath: /data/principals, readOnly: true}
            - {name: mandates, mountPath: /mandates, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: writ-keys, defaultMode: 0440}
        - name: principals
          secret: {secretName: writ-principals, defaultMode: 0440}
        - name: mandates
          configMap: {name: writ-mandates}
        - name: tls
          secret: {secretName: writ-tls, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: writ
spec:
  selector: {app: writ}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: grpc, port: 50051, targetPort: grpc}
