# kubectl apply -k deploy/kubernetes, once the image is pushed and the Secret of secrets.example.yaml exists.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: assize

images:
  - { name: assize, newName: registry.example.com/assize, newTag: 0.2.0 }

# Its name takes a hash of the file, so a changed configuration restarts every role.
configMapGenerator:
  - { name: assize, files: [assize.yaml] }

resources:
  - roles.yaml
  - pod-monitor.yaml # needs the Prometheus Operator
  - scaling.yaml # needs KEDA

patches:
  - { path: pod.yaml, target: { kind: Deployment } }
