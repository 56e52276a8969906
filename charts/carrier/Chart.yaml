apiVersion: v2
name: carrier
description: Runs dedicated game servers, and scales and updates them without dropping a player
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.33.0-0"
