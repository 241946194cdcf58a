# A cluster of three nodes, for Kubernetes 1.30 or later. See docs/kubernetes.md.

# For clients. It sends them only to nodes that are ready.
apiVersion: v1
kind: Service
metadata:
  name: beanpole
spec:
  selector: {app: beanpole}
  ports:
    - {name: queue, port: 11300}
    - {name: http, port: 11380}
---
# Gives each pod a name. No node is ready until it has reached the others by theirs.
apiVersion: v1
kind: Service
metadata:
  name: beanpole-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: beanpole}
  ports:
    - {name: peers, port: 11400}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: beanpole
spec:
  serviceName: beanpole-nodes
  replicas: 3
  podManagementPolicy: Parallel # the first pod cannot become ready alone
  minReadySeconds: 10
  selector:
    matchLabels: {app: beanpole}
  template:
    metadata:
      labels: {app: beanpole}
    spec:
      terminationGracePeriodSeconds: 80 # preStop, the grace, and time to leave the cluster
      enableServiceLinks: false # their variables would begin with BEANPOLE_, as settings do
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: beanpole}
      containers:
        - name: beanpole
          image: beanpole # yours, built from the Dockerfile
          args:
            - --node=$(POD_NAME)
            - --peers=beanpole-0=beanpole-0.beanpole-nodes:11400,beanpole-1=beanpole-1.beanpole-nodes:11400,beanpole-2=beanpole-2.beanpole-nodes:11400
            - --peer-listen=:11400 # the pod's own name may not resolve yet, or give its last address
            - --peer-cert=/etc/beanpole/node.crt
            - --peer-key=/etc/beanpole/node.key
            - --peer-ca=/etc/beanpole/ca.crt
            - --http=:11380
            - --http-password-file=/etc/beanpole/password
            - --shutdown-grace=60s
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: queue, containerPort: 11300}
            - {name: http, containerPort: 11380}
            - {name: peers, containerPort: 11400}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            preStop:
              sleep: {seconds: 5} # until the Service has stopped sending clients
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi} # the server bounds its memory to fit
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /etc/beanpole, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: beanpole, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: beanpole
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: beanpole}
