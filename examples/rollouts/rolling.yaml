# Replaces servers a few at a time, and keeps the idle pool whole.
apiVersion: carrier.ocgi.dev/v1alpha1
kind: Squad
metadata:
  name: rolling
spec:
  replicas: 4
  autoRollback: true
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 2
      maxUnavailable: 0
  template:
    metadata:
      annotations:
        carrier.ocgi.dev/gs-deletion-cost: "0"
    spec:
      ports:
        - name: game
          containerPort: 7777
          portPolicy: Dynamic
      readinessGates: [ready]
      deletableGates: [drained]
      template:
        spec:
          containers:
            - name: server
              image: carrier-demo:dev
              command: [carrier-demo]
