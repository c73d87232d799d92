import { expect, it } from 'vitest';
import { isHelmHook, isHelmTest, mentionsHooks, nonInstallHookOf } from './hooks.ts';
import { withoutHookAnnotations, withoutHookAnnotationsInTemplates } from './hooks.ts';

const [HELM, ARGO] = ['helm.sh/hook', 'argocd.argoproj.io/hook'];
const job = (annotations: any, rest = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'a', annotations },
  ...rest,
});

it.each([
  ...['pre-delete', 'post-delete', 'pre-rollback', 'post-rollback', 'test', 'test-success', 'pre-delete, test'].map(
    (events) => [HELM, events],
  ),
  ...['PreDelete', 'PostDelete', 'SyncFail', 'Skip', 'SyncFail,PostDelete'].map((events) => [ARGO, events]),
  [HELM, 'pre-instal'],
  [HELM, 'PreSync'],
])('keeps %s: %s out of an install', (key, events) => {
  expect(nonInstallHookOf(job({ [key]: events }))).toBe(`${key}: ${events}`);
  const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
  expect(nonInstallHookOf(job({ [key]: events }, crd))).toBeUndefined();
});

it.each([
  [undefined, undefined],
  [{ [HELM]: null }, undefined],
  [{ [`${HELM}-weight`]: '1' }, undefined],
  [{ [HELM]: 'pre-delete, Post-Install' }, undefined],
  [{ [HELM]: 'post-upgrade,post-rollback' }, undefined],
  [{ [ARGO]: 'PreSync', [HELM]: 'pre-install' }, undefined],
  [{ [ARGO]: 'Skip', [HELM]: 'pre-install' }, `${ARGO}: Skip`],
  [{ [ARGO]: 'Sync', [HELM]: 'pre-delete' }, `${HELM}: pre-delete`],
])('judges %j', (annotations, expected) => {
  expect(nonInstallHookOf(job(annotations))).toBe(expected);
});

it.each([
  [{ [HELM]: 'test, test-failure' }, true, true],
  [{ [HELM]: 'test,post-install' }, true, false],
  [{ [ARGO]: 'PreSync' }, false, false],
])("tells whether %j is a hook of Helm's, and a test", (annotations, isHook, isTest) => {
  expect([isHelmHook(job(annotations)), isHelmTest(job(annotations))]).toEqual([isHook, isTest]);
  expect([mentionsHooks(JSON.stringify(annotations)), mentionsHooks('webhooks')]).toEqual([true, false]);
});

it('takes off every hook annotation and no other', () => {
  const hooks = { [HELM]: 'a', [`${HELM}-weight`]: 1, [`${ARGO}-delete-policy`]: null };
  const plain = job({ 'helm.sh/resource-policy': 'keep' });
  expect(withoutHookAnnotations(job({ ...hooks, ...plain.metadata.annotations }))).toEqual(plain);
  expect(withoutHookAnnotations(plain)).toBe(plain);

  const cronJob = (metadata: object) =>
    job(undefined, { kind: 'CronJob', spec: { jobTemplate: { metadata, spec: { template: { metadata } } } } });
  expect(withoutHookAnnotationsInTemplates(cronJob({ annotations: hooks }))).toEqual(cronJob({}));
});
