import { expect, it } from 'vitest';
import { edited, sample, type Edits } from '../../test/support/built-in-kinds.ts';
import { managed } from '../../test/support/snapshot.ts';
import { describeField } from './field-sets.ts';
import { leftoversIn } from './leftovers.ts';

const POD = 'spec.template.spec';
const found = (kind: string, live: Edits, wanted: Edits, ...managedFields: object[]) =>
  leftoversIn(
    edited(sample(kind, 'a', live), { 'metadata.managedFields': managedFields }),
    sample(kind, 'a', wanted),
  ).map(({ path }) => describeField(path).replace(`${POD}.`, ''));
const container = (fields: object) => ({ [`${POD}.containers`]: [{ name: 'a', image: 'a:1', ...fields }] });
const account = { [`${POD}.serviceAccountName`]: 'a', [`${POD}.serviceAccount`]: 'a' };
const volume = (source: object) => ({ [`${POD}.volumes`]: [{ name: 'v', ...source }] });
const partitioned = { 'spec.updateStrategy': { type: 'RollingUpdate', rollingUpdate: { partition: 0 } } };
const hostPort = container({ ports: [{ containerPort: 80, hostPort: 80, protocol: 'TCP' }] });
const port = container({ ports: [{ containerPort: 80 }] });

it.each<[string, string, Edits, Edits, string[]]>([
  [
    'a policy from :latest',
    'Deployment',
    container({ imagePullPolicy: 'Always' }),
    container({}),
    ['containers[a].imagePullPolicy'],
  ],
  ['a policy that still fits', 'Deployment', container({ imagePullPolicy: 'IfNotPresent' }), container({}), []],
  [
    'a policy that is stated',
    'Deployment',
    container({ imagePullPolicy: 'Always' }),
    container({ imagePullPolicy: 'Never' }),
    [],
  ],
  ['a dropped account', 'DaemonSet', account, {}, ['serviceAccountName', 'serviceAccount']],
  ['another account', 'DaemonSet', account, { [`${POD}.serviceAccountName`]: 'b' }, []],
  ['another account by the alias', 'DaemonSet', account, { [`${POD}.serviceAccount`]: 'b' }, ['serviceAccountName']],
  ['a Job, which is recreated', 'Job', account, {}, []],
  ['a host port without its network', 'DaemonSet', hostPort, port, ['containers[a].ports[80].hostPort']],
  ['a host port with it', 'DaemonSet', hostPort, { ...port, [`${POD}.hostNetwork`]: true }, []],
  [
    'a volume that had no source',
    'Deployment',
    volume({ emptyDir: {} }),
    volume({ hostPath: {} }),
    ['volumes[v].emptyDir'],
  ],
  ['a volume that still has none', 'Deployment', volume({ emptyDir: {} }), volume({}), []],
  [
    'OnDelete',
    'StatefulSet',
    partitioned,
    { 'spec.updateStrategy.type': 'OnDelete' },
    ['spec.updateStrategy.rollingUpdate'],
  ],
  ['no strategy', 'StatefulSet', partitioned, {}, []],
  [
    'new egress rules',
    'NetworkPolicy',
    { 'spec.policyTypes': ['Ingress'] },
    { 'spec.egress': [{}] },
    ['spec.policyTypes'],
  ],
])('finds what is left after %s', (_, kind, live, wanted, expected) => {
  expect(found(kind, live, wanted)).toEqual(expected);
});

it.each([
  ['bindata', 'Apply', []],
  ['a-program', 'Update', ['spec.strategy.rollingUpdate']],
])(
  'leaves a default with %s, and takes a member of a union unless the apply removes it',
  (manager, operation, expected) => {
    const entry = managed(manager, ['spec.strategy.rollingUpdate', ...Object.keys(account)], { operation });
    const live = { ...account, 'spec.strategy.rollingUpdate': {} };
    expect(found('Deployment', live, { 'spec.strategy.type': 'Recreate' }, entry)).toEqual(expected);
  },
);
