import { expect, test } from 'vitest';
import { binding, reportOf, role, rule } from '../../test/support/report.ts';

const holding = (...rules) => [role('main', rules), binding('main')];
const inShop = (...rules) => [
  role('main', rules, { namespace: 'shop' }),
  binding('main', { namespace: 'shop', kind: 'Role' }),
];
const urls = (url) => ({ nonResourceURLs: [url], verbs: ['get'] });
const readPods = rule('pods', ['get']);

function changes(before, after) {
  const line = (sign) => (permission) =>
    [
      sign,
      permission.verbs.join(),
      permission.resource,
      permission.name,
      permission.namespace,
      permission.concern && `(${permission.concern})`,
    ]
      .filter(Boolean)
      .join(' ');
  return reportOf(before, after).permissions.flatMap((one) => [
    ...one.gained.map(line('+')),
    ...one.lost.map(line('-')),
    ...one.rolesGained.map((name) => `+ ${name}`),
    ...one.rolesLost.map((name) => `- ${name}`),
  ]);
}

test.each([
  [
    'a role is renamed and split',
    holding(rule('pods', ['get', 'list'])),
    [role('a', [rule('pods', ['list'])]), binding('a'), role('b', [readPods]), binding('b')],
  ],
  [
    'a wildcard already gave the permission',
    holding(rule('*', ['*'])),
    holding(rule('*', ['*']), rule('secrets', ['get'])),
  ],
  [
    'a subresource wildcard already gave it',
    holding(rule('*/scale', ['get'])),
    holding(rule('*/scale', ['get']), rule('a/scale', ['get'])),
  ],
  ['a URL prefix already gave it', holding(urls('/api/*')), holding(urls('/api/*'), urls('/api/v1'))],
  ['a cluster-wide permission already gave it', holding(readPods), [...holding(readPods), ...inShop(readPods)]],
  ['nobody is bound to the role', [], [role('main', [rule('secrets', ['*'])])]],
  ['a RoleBinding names URLs', [], [role('main', [urls('/metrics')]), binding('main', { namespace: 'shop' })]],
  [
    'the account is spelled as a user',
    holding(readPods),
    [
      role('main', [readPods]),
      binding('main', { subject: { kind: 'User', name: 'system:serviceaccount:ops:manager' } }),
    ],
  ],
])('nothing changes when %s', (_name, before, after) => {
  expect(changes(before, after)).toEqual([]);
});

test.each([
  [holding(readPods), holding(rule('pods', ['list'])), ['+ list pods', '- get pods']],
  [holding(readPods), holding(readPods, rule('pods', ['*'])), ['+ * pods (wildcard)']],
  [inShop(readPods), holding(readPods), ['+ get pods']],
  [holding(readPods), inShop(readPods), ['- get pods']],
  [
    holding(rule('secrets', ['get'], { resourceNames: ['a'] })),
    holding(rule('secrets', ['get'])),
    ['+ get secrets (Secrets)'],
  ],
  [[], inShop(rule('secrets', ['get'], { resourceNames: ['a'] })), ['+ get secrets a shop (Secrets)']],
  [[], holding(rule('secrets', ['get'], { apiGroups: ['vault.example.com'] })), ['+ get secrets.vault.example.com']],
  [holding(readPods), holding(readPods, rule('pods/exec', ['create'])), ['+ create pods/exec (pods/exec)']],
  [[], holding(rule('clusterrolebindings', ['create'])), ['+ create clusterrolebindings (cluster role bindings)']],
  [
    [],
    holding(rule('mutatingwebhookconfigurations', ['patch'])),
    ['+ patch mutatingwebhookconfigurations (admission webhooks)'],
  ],
  [
    [],
    holding(rule('securitycontextconstraints', ['use'], { resourceNames: ['anyuid', 'nonroot-v2'] })),
    ['+ use securitycontextconstraints anyuid (privileged Pods)', '+ use securitycontextconstraints nonroot-v2'],
  ],
  [[], holding(rule('users', ['impersonate'])), ['+ impersonate users (impersonate)']],
  [
    [],
    holding(rule('roles', ['bind', 'escalate', 'get'], { apiGroups: ['rbac'] })),
    ['+ bind roles.rbac (bind)', '+ escalate roles.rbac (escalate)', '+ get roles.rbac'],
  ],
  [[], holding(rule('deployments/scale', ['patch'], { apiGroups: ['apps'] })), ['+ patch deployments.apps/scale']],
  [holding(rule('*', ['get'])), holding(rule('*', ['get']), urls('/metrics')), ['+ get /metrics']],
  [holding(readPods), [binding('cluster-admin')], ['+ * * (wildcard)', '+ * *.* (wildcard)']],
  [[binding('view')], [binding('edit', { namespace: 'shop' })], ['+ ClusterRole edit in shop', '- ClusterRole view']],
])('a changed permission is named once, at its widest (%#)', (before, after, expected) => {
  expect(changes(before, after)).toEqual(expected);
});

test('a role that another takes in by label counts, through any number of steps', () => {
  const aggregate = (name, selector, labels) =>
    role(name, undefined, { labels, aggregationRule: { clusterRoleSelectors: [selector] } });
  const before = [
    binding('outer'),
    aggregate('outer', { matchLabels: { into: 'outer' } }, { into: 'inner' }),
    aggregate('inner', { matchExpressions: [{ key: 'into', operator: 'In', values: ['inner'] }] }, { into: 'outer' }),
  ];
  const added = [
    role('a', [readPods], { labels: { into: 'inner' } }),
    role('b', [urls('/')], { labels: { into: 'b' } }),
  ];
  expect(changes(before, [...before, ...added])).toEqual(['+ get pods']);
});

test('what is added to a built-in role is shown for all who hold it', () => {
  const labels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
  const { permissions, cautions } = reportOf([], [role('extra', [rule('secrets', ['get'])], { labels })]);
  expect(permissions.map(({ subject }) => subject)).toEqual(['ClusterRole view']);
  expect(cautions).toEqual(['1 account gained sensitive rights: ClusterRole view (Secrets).']);
});

test("an account does not gain what its namespace's group already had", () => {
  const viaGroup = [
    role('all', [readPods]),
    binding('all', { subject: { kind: 'Group', name: 'system:serviceaccounts:ops' } }),
  ];
  expect(changes(viaGroup, [...viaGroup, ...holding(readPods)])).toEqual([]);
});
