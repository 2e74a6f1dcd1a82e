apiVersion: example.com/v1
kind: Sandbox
metadata:
  name: new-checkout
  namespace: default
  annotations:
    example.com/lifetime: 8h
spec:
  branch: new-checkout
