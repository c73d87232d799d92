# Written by "bindata generate". Change bindata.yaml, not this folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- operators/namespace-stored.yaml
- operators/db/configmap-db.yaml
- operators/web/configmap-only-2.yaml
- operators/web/secret-login.yaml
- operators/web/deployment-web.yaml
