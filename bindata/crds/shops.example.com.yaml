apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true,Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    bindata.dev/installation: example
  name: shops.example.com
spec:
  group: example.com
  names:
    kind: Shop
    listKind: ShopList
    plural: shops
    singular: shop
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: A storefront.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              currency:
                description: The currency of all prices.
                enum:
                - EUR
                - JPY
                - USD
                type: string
              database:
                description: The Database that holds the orders.
                type: string
              queue:
                description: The Queue that takes new orders.
                type: string
            required:
            - database
            type: object
        type: object
    served: true
    storage: true
