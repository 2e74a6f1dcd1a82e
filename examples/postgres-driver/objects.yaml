apiVersion: v1
kind: Secret
metadata:
  name: shop-password
  namespace: default
stringData:
  password: change-me
---
apiVersion: postgres.example.com/v1
kind: PostgresRole
metadata:
  name: shop
  namespace: default
spec:
  passwordSecretRef: {name: shop-password}
---
apiVersion: postgres.example.com/v1
kind: PostgresDatabase
metadata:
  name: shop-orders
  namespace: default
spec:
  owner: shop
  connectionLimit: 20
