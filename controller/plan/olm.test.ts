import { expect, it } from 'vitest';
import { conventionalResource } from '../../core/kube/kinds.ts';
import { describePermission } from '../../core/kube/rbac.ts';
import {
  csv,
  dbPayload,
  LABELLED,
  MARKED,
  object,
  OWNED,
  RBAC,
  stateOf,
  subscription,
} from '../../test/support/olm-state.ts';
import { webhooks } from '../../test/support/product.ts';
import { TERMINATING } from '../../test/support/snapshot.ts';
import type { OlmStep } from '../model/olm.ts';
import { permissionsForOlm } from './olm-describe.ts';
import { forecastOlm, planCleanUp, planStop } from './olm.ts';

const brief = (steps: readonly OlmStep[]) => steps.map(({ action, ref }) => `${action} ${ref.name}`);
const hook = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'hook', LABELLED);
const binding = object(RBAC, 'ClusterRoleBinding', 'binding', LABELLED, {
  roleRef: { kind: 'ClusterRole', name: 'role' },
});
const state = stateOf({
  subscriptions: [subscription()],
  objects: [hook, object('apps/v1', 'Deployment', 'db', OWNED), binding],
});

it('detaches what OLM deletes by label before the ClusterServiceVersion is deleted, and the rest after', () => {
  const { before, after } = forecastOlm(state, dbPayload());
  expect(brief(before)).toEqual([
    'delete sub',
    'holdCsv db.v1.0.0',
    'detach binding',
    'detach hook',
    'deleteCsv db.v1.0.0',
    'detach db',
    'releaseCsv db.v1.0.0',
  ]);
  expect(brief(after)).toEqual(['trust hook', 'delete hook', 'delete binding']);
});

it('takes the conversion even out of a ClusterServiceVersion that someone else has deleted', () => {
  const webhookdefinitions = [{ type: 'ConversionWebhook', conversionCRDs: ['a'] }];
  expect(brief(planStop(stateOf({ csvs: [csv({ webhookdefinitions }, TERMINATING)] }), dbPayload()))).toEqual([
    'holdCsv db.v1.0.0',
  ]);
  expect(planStop(stateOf({ csvs: [csv({}, TERMINATING)] }), dbPayload())).toEqual([]);
});

it('never deletes a marked object that the payload has, or one that another Installation has marked', () => {
  const objects = [
    object('apps/v1', 'Deployment', 'db', { ...MARKED, namespace: 'ns' }),
    object(RBAC, 'ClusterRole', 'theirs', { ...MARKED, labels: { 'bindata.dev/left-by-olm': 'other' } }),
  ];
  expect(brief(planCleanUp(stateOf({ csvs: [], objects }), dbPayload()))).toEqual(['keep db']);
});

it("needs to be able to bind a binding's role in order to label it", () => {
  const needed = permissionsForOlm(planStop(state, dbPayload()), state, conventionalResource).map(describePermission);
  expect(needed).toContain('bind clusterroles.rbac.authorization.k8s.io role');
});

it('creates a webhook configuration early, and without rules, only if a provider injects its CA', () => {
  const injected = {
    ...webhooks('', 'a'),
    metadata: { name: 'injected', annotations: { 'cert-manager.io/inject-ca-from': 'ns/a' } },
  };
  const steps = planStop(stateOf(), dbPayload([injected, webhooks('plain', 'a')]));
  expect(steps.filter(({ action }) => action === 'create')).toMatchObject([
    { body: { metadata: injected.metadata, webhooks: [{ name: 'a.example.com', rules: undefined }] } },
  ]);
});
