- id: remuda-diff
  name: remuda diff
  description: Fails a commit that adds a weak spot to Kubernetes manifests. It needs `remuda` on PATH.
  entry: scripts/diff-against HEAD
  language: script
  args: [.]
  files: \.(ya?ml|json|tpl)$
  pass_filenames: false
  require_serial: true
