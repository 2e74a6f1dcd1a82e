apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: greeting
spec:
  schema:
    apiVersion: v1
    group: example.com
    kind: Greeting
    spec:
      text: string | default="¡Olá!"
  resources:
  - id: card
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: ${schema.metadata.name}
      data:
        text: ${schema.spec.text}
