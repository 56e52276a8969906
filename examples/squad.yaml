apiVersion: carrier.ocgi.dev/v1alpha1
kind: Squad
metadata:
  name: arena
spec:
  replicas: 3
  template:
    metadata:
      annotations:
        # The game raises this with its number of players, so that empty servers go first.
        carrier.ocgi.dev/gs-deletion-cost: "0"
    spec:
      ports:
        - name: game # The game reads CARRIER_PORT_GAME.
          containerPort: 7777
          portPolicy: Dynamic
      readinessGates: [ready] # The game sets this when it can take players,
      deletableGates: [drained] # and this when it has been asked to drain and the last has left.
      template:
        spec:
          containers:
            - name: server
              image: carrier-demo:dev # Kubernetes runs the command in this image,
              command: [carrier-demo] # and standalone finds it beside carrier or in PATH.
