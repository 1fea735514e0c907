# Bowsprit beside Prow, in the namespace where rbac.yaml was applied. docs/prow-jobs.md says how to
# make the secret and the two ConfigMaps. Set `image`, and route your ingress to the Service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bowsprit
spec:
  # SQLite takes one process. For more, set BOWSPRIT_DATABASE_URL to PostgreSQL's.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: bowsprit}
  template:
    metadata:
      labels: {app: bowsprit}
    spec:
      serviceAccountName: bowsprit
      # Kubernetes would set variables such as BOWSPRIT_PORT, among Bowsprit's own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: bowsprit
        image: registry.example/bowsprit:0.1.0
        args: [serve]
        env:
        - name: BOWSPRIT_APP_ID
          valueFrom:
            secretKeyRef: {name: bowsprit, key: app-id}
        - {name: BOWSPRIT_PRIVATE_KEY_FILE, value: /etc/bowsprit/app/app.pem}
        - {name: BOWSPRIT_WEBHOOK_SECRET_FILE, value: /etc/bowsprit/app/webhook-secret}
        - {name: BOWSPRIT_PLUGIN_CONFIG, value: /etc/bowsprit/config/plugins.yaml}
        - {name: BOWSPRIT_CONFIG, value: /etc/bowsprit/config/config.yaml}
        - {name: BOWSPRIT_JOB_CONFIG, value: /etc/bowsprit/jobs}
        # - {name: BOWSPRIT_PREVIOUS_BOT, value: prow-robot}
        # - {name: BOWSPRIT_PUBLIC_URL, value: "https://bowsprit.example"}
        ports:
        - {name: http, containerPort: 8888}
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          initialDelaySeconds: 30
        readinessProbe:
          httpGet: {path: /readyz, port: http}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: app, mountPath: /etc/bowsprit/app, readOnly: true}
        - {name: config, mountPath: /etc/bowsprit/config, readOnly: true}
        - {name: jobs, mountPath: /etc/bowsprit/jobs, readOnly: true}
        - {name: database, mountPath: /var/lib/bowsprit}
      volumes:
      - {name: app, secret: {secretName: bowsprit}}
      - {name: config, configMap: {name: bowsprit-config}}
      - {name: jobs, configMap: {name: bowsprit-jobs}}
      - {name: database, persistentVolumeClaim: {claimName: bowsprit}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: bowsprit
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: bowsprit
spec:
  selector: {app: bowsprit}
  ports:
  - {name: http, port: 80, targetPort: http}
