import { withValue } from '../../core/json/json.ts';
import { DEPLOYMENT, SERVICE_ACCOUNT } from '../../core/kube/kinds.ts';
import { unique } from '../../core/lists.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { ofKind } from '../model/manifest.ts';
import { accountOf, deploymentSpec, installOf, requiredText, type Bundle } from './bundle.ts';
import { withConditionName } from './operator-condition.ts';
import { accountIn } from './permissions.ts';

const POD_ANNOTATIONS = ['template', 'metadata', 'annotations'];

export function deployments(bundle: Bundle): KubeObject[] {
  const { csv, namespace, watched } = bundle;
  return installOf(bundle).deployments.map((entry) => {
    const name = requiredText(bundle, entry, 'name', 'a Deployment');
    const spec = deploymentSpec(bundle, name);
    // Operators read these through the downward API, the ClusterServiceVersion's own among them.
    const annotations = {
      ...csv.metadata.annotations,
      ...spec.template.metadata.annotations,
      'olm.operatorNamespace': namespace,
      'olm.targetNamespaces': watched.join(','),
    };
    return withConditionName(bundle, {
      ...DEPLOYMENT,
      metadata: { name, namespace, labels: entry.label },
      spec: { ...withValue(spec.json, POD_ANNOTATIONS, annotations), revisionHistoryLimit: 1 },
    });
  });
}

const shippedAccounts = ({ others }: Bundle): string[] =>
  ofKind(others, SERVICE_ACCOUNT).map(({ object }) => object.metadata.name);

/** Every account that the bundle ships, gives permissions to or runs as, apart from the one that each namespace has. */
export function accountNames(bundle: Bundle): string[] {
  const permissions = [...installOf(bundle).permissions, ...installOf(bundle).clusterPermissions];
  return unique([
    ...shippedAccounts(bundle),
    ...permissions.map(accountIn),
    ...installOf(bundle).deployments.map((entry) => accountOf(entry.spec)),
  ]).filter((name) => name !== 'default');
}

export function serviceAccounts(bundle: Bundle): KubeObject[] {
  return accountNames(bundle)
    .filter((name) => !shippedAccounts(bundle).includes(name))
    .map((name) => ({ ...SERVICE_ACCOUNT, metadata: { name, namespace: bundle.namespace } }));
}
