# Starts the new build only when the last match on the old one has ended.
apiVersion: carrier.ocgi.dev/v1alpha1
kind: Squad
metadata:
  name: recreate
spec:
  replicas: 4
  strategy:
    type: Recreate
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
