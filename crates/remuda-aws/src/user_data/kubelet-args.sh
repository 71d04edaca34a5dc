#!/bin/sh
# Adds the pool's flags to the kubelet's own.
set -f
# shellcheck disable=SC1091
. /etc/remuda/node.env

# The last --register-with-taints replaces the others, so ours repeats the one before.
held='' last=''
for word in ${KUBELET_KUBEADM_ARGS-} ${KUBELET_ARGS-} ${KUBELET_EXTRA_ARGS-} ${NODEADM_KUBELET_ARGS-}; do
  case $word in --register-with-taints=*) held=${word#*=} ;; esac
  [ "$last" != --register-with-taints ] || held=$word
  last=$word
done
taints=$REMUDA_NODE_TAINTS
for taint in $(printf %s "$held" | tr ",\"'" '   '); do
  for own in $(printf %s "$REMUDA_NODE_TAINTS" | tr , ' '); do
    [ "${own%%[=:]*}:${own##*:}" != "${taint%%[=:]*}:${taint##*:}" ] || continue 2
  done
  taints=$taints,$taint
done

flags="--node-labels=$REMUDA_NODE_LABELS${REMUDA_NODE_TAINTS:+ --register-with-taints=$taints}"
flags="$flags${REMUDA_MAX_PODS:+ --max-pods=$REMUDA_MAX_PODS}"
add_to() {
  printf '%s="%s"\n' "$1" "$(printf %s "$2 $flags" | sed 's/["\\$`]/\\&/g')"
}
{
  add_to KUBELET_EXTRA_ARGS "${KUBELET_EXTRA_ARGS-}"
  add_to NODEADM_KUBELET_ARGS "${NODEADM_KUBELET_ARGS-}"
} >/run/remuda-kubelet.env
