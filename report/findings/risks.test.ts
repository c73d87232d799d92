import { expect, test } from 'vitest';
import { withValue } from '../../core/json/json.ts';
import { crd, deployment, reportOf } from '../../test/support/report.ts';

const reasons = (before, after) => reportOf(before, after).risks.map(({ reason }) => reason);
const container = (securityContext) => ({ name: 'a', image: 'a', securityContext });

test.each([
  [{ initContainers: [container({ privileged: true })] }, 'privileged'],
  [{ containers: [container({ capabilities: { add: ['SYS_ADMIN'] } })] }, 'capability SYS_ADMIN'],
  [{ securityContext: { runAsUser: 0 } }, 'user 0'],
  [{ hostNetwork: true, volumes: [{ name: 'a', hostPath: { path: '/etc' } }] }, 'hostNetwork, hostPath /etc'],
])('a Pod with %j is newly privileged, but only once', (pod, privileges) => {
  expect(reasons([deployment()], [deployment(pod)])).toEqual([`Its Pods are newly privileged: ${privileges}.`]);
  expect(reasons([], [deployment(pod)])).toHaveLength(1);
  expect(reasons([deployment(pod)], [deployment({ ...pod, priorityClassName: 'high' })])).toEqual([]);
});

const webhooks = (name, resources, failurePolicy?) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name },
  webhooks: [{ name: 'check.example.com', failurePolicy, rules: [{ apiGroups: [''], resources }] }],
});
const blocks = (resource) => [
  `The webhook check.example.com newly fails closed: while it is down, it blocks ${resource}.`,
];

test('a webhook is a risk for each resource that it newly blocks', () => {
  expect(reasons([], [webhooks('a', ['pods'])])).toEqual(blocks('pods'));
  expect(reasons([webhooks('a', ['pods'], 'Ignore')], [webhooks('a', ['pods'], 'Fail')])).toEqual(blocks('pods'));
  expect(reasons([webhooks('a', ['pods'])], [webhooks('a', ['pods', 'nodes'])])).toEqual(blocks('nodes'));
  expect(reasons([], [webhooks('a', ['pods'], 'Ignore')])).toEqual([]);
  expect(reasons([webhooks('a', ['pods'])], [webhooks('renamed', ['pods'])])).toEqual([]);
});

test('a new conversion webhook is a risk', () => {
  const converted = withValue(crd({}), ['spec', 'conversion', 'strategy'], 'Webhook');
  expect(reasons([crd({})], [converted])).toEqual([expect.stringContaining('conversion webhook fails closed')]);
});
