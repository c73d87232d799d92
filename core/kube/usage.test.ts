import { expect, it } from 'vitest';
import { binding, configMap, deployment, readsSecret } from '../../test/support/product.ts';
import { bare, live } from '../../test/support/snapshot.ts';
import { accountsBoundBy, objectsUsedBy, USED_OBJECTS } from './usage.ts';

const ACCOUNT = 'ServiceAccount/ns/default';
const certManager = (kind: string, spec: object) => bare('cert-manager.io/v1', kind, 'a', { spec });
const classes = { serviceAccount: 'old', priorityClassName: 'high', runtimeClassName: 'safe' };

it.each<[string, object, string[]]>([
  ['a Deployment', deployment('a', readsSecret('login')), ['Secret/ns/login', ACCOUNT]],
  [
    'a Pod',
    bare('v1', 'Pod', 'a', { spec: classes }),
    ['ServiceAccount/ns/old', 'PriorityClass.scheduling.k8s.io//high', 'RuntimeClass.node.k8s.io//safe'],
  ],
  ['an observed Pod', bare('v1', 'Pod', 'a', { [USED_OBJECTS]: ['Secret/ns/a'] }), ['Secret/ns/a']],
  [
    'a StatefulSet',
    bare('apps/v1', 'StatefulSet', 'a', { spec: { serviceName: 'peers' } }),
    [ACCOUNT, 'Service/ns/peers'],
  ],
  ['a binding', binding('a', 'reader'), ['Role.rbac.authorization.k8s.io/ns/reader']],
  [
    'a binding to a ClusterRole',
    { ...binding('a', ''), roleRef: { kind: 'ClusterRole', name: 'view' } },
    ['ClusterRole.rbac.authorization.k8s.io//view'],
  ],
  ['a Certificate', certManager('Certificate', { issuerRef: { name: 'ca' } }), ['Issuer.cert-manager.io/ns/ca']],
  [
    'a Certificate of a ClusterIssuer',
    certManager('Certificate', { issuerRef: { kind: 'ClusterIssuer', name: 'ca' } }),
    ['ClusterIssuer.cert-manager.io//ca'],
  ],
  ['an Issuer', certManager('Issuer', { ca: { secretName: 'root' } }), ['Secret/ns/root']],
  ['a ConfigMap', configMap('a'), []],
])('tells what %s uses', (_, object, expected) => {
  expect(objectsUsedBy(live(object))).toEqual(expected);
});

it.each([
  [{ kind: 'ServiceAccount', name: 'a' }, ['ServiceAccount/ns/a']],
  [{ kind: 'ServiceAccount', name: 'a', namespace: 'other' }, ['ServiceAccount/other/a']],
  [{ kind: 'User', name: 'a' }, []],
])('finds the accounts in the subject %j', (subject, expected) => {
  expect(accountsBoundBy(live({ ...binding('a', 'a'), subjects: [subject] }))).toEqual(expected);
});
