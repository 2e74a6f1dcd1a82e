apiVersion: example.com/v1
kind: Stack
metadata:
  name: shop
  namespace: default
  labels:
    team: checkout
spec:
  image: nginx:1.29
  host: shop.example.com
