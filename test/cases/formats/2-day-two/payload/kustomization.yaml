# Written by "bindata generate". Change bindata.yaml, not this folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- operators/namespace-stored.yaml
- crds/widgets.stored.example.com.yaml
- operators/db/widget-main.yaml
- operators/web/deployment-web.yaml
