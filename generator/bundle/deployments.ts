import { objectAt, withValue } from '../../core/json/json.ts';
import { DEPLOYMENT, SERVICE_ACCOUNT } from '../../core/kube/kinds.ts';
import { unique } from '../../core/lists.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { ofKind } from '../model/manifest.ts';
import { accountOf, deploymentSpec, installList, requiredText, type Bundle } from './bundle.ts';
import { grantedAccount } from './permissions.ts';

const POD_ANNOTATIONS = ['template', 'metadata', 'annotations'];

export function deployments(bundle: Bundle): KubeObject[] {
  const { csv, namespace, watched } = bundle;
  return installList(bundle, 'deployments').map((entry) => {
    const name = requiredText(bundle, entry, 'name', 'a Deployment');
    const spec = deploymentSpec(bundle, name);
    // Operators read these through the downward API, the ClusterServiceVersion's own among them.
    const annotations = {
      ...objectAt(csv, 'metadata', 'annotations'),
      ...objectAt(spec, ...POD_ANNOTATIONS),
      'olm.operatorNamespace': namespace,
      'olm.targetNamespaces': watched.join(','),
    };
    return {
      ...DEPLOYMENT,
      metadata: { name, namespace, labels: objectAt(entry, 'label') },
      spec: { ...withValue(spec, POD_ANNOTATIONS, annotations), revisionHistoryLimit: 1 },
    };
  });
}

const shippedAccounts = ({ others }: Bundle): string[] =>
  ofKind(others, SERVICE_ACCOUNT).map(({ object }) => object.metadata.name);

/** Every account that the bundle ships, grants rights to or runs as, apart from the one that each namespace has. */
export function accountNames(bundle: Bundle): string[] {
  const grants = [...installList(bundle, 'permissions'), ...installList(bundle, 'clusterPermissions')];
  return unique([
    ...shippedAccounts(bundle),
    ...grants.map(grantedAccount),
    ...installList(bundle, 'deployments').map((entry) => accountOf(entry['spec'])),
  ]).filter((name) => name !== 'default');
}

export function serviceAccounts(bundle: Bundle): KubeObject[] {
  return accountNames(bundle)
    .filter((name) => !shippedAccounts(bundle).includes(name))
    .map((name) => ({ ...SERVICE_ACCOUNT, metadata: { name, namespace: bundle.namespace } }));
}
