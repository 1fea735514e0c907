# All that `runner: {prowjob: {}}` needs. Apply it in the namespace that Prow's config.yaml names as
# `prowjob_namespace`:
#
#   kubectl apply --namespace prow --filename rbac.yaml
#
# Whoever can create a ProwJob can run any pod in Prow's build clusters, with their secrets.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bowsprit
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bowsprit
rules:
- apiGroups: [prow.k8s.io]
  resources: [prowjobs]
  # To start a job, to read its result, and to abort it.
  verbs: [create, get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bowsprit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bowsprit}
subjects:
- {kind: ServiceAccount, name: bowsprit}
