import { expect, it } from 'vitest';
import { bare, live, managed, OURS } from '../../test/support/snapshot.ts';
import { isReplaceableKind, keepMarkOf, whyKept, whyNotRecreated } from './retention.ts';

const listed = ['Widget.example.com', 'Namespace', 'CustomResourceDefinition.apiextensions.k8s.io', 'PersistentVolume'];

it.each([
  ['apps/v1', 'Deployment', true, true],
  ['v1', 'Secret', true, true],
  ['cert-manager.io/v1', 'Certificate', true, true],
  ['monitoring.coreos.com/v1', 'ServiceMonitor', true, true],
  ['monitoring.coreos.com/v1', 'Prometheus', false, false],
  ['example.com/v1', 'Widget', false, true],
  ['example.org/v1', 'Widget', false, false],
  ['example.com/v1', 'Deployment', false, false],
  ['constructor/v1', 'Object', false, false],
  ['apiextensions.k8s.io/v1', 'CustomResourceDefinition', false, false],
  ['v1', 'Namespace', false, false],
  ['v1', 'PersistentVolume', false, false],
  ['v1', 'PersistentVolumeClaim', false, false],
])('tells whether %s %s is replaceable, by itself and with a config', (apiVersion, kind, byItself, withConfig) => {
  expect(isReplaceableKind({ apiVersion, kind }, {})).toBe(byItself);
  expect(isReplaceableKind({ apiVersion, kind }, { replaceableKinds: listed })).toBe(withConfig);
});

const [HELM, FLUX, ARGO] = [
  'helm.sh/resource-policy',
  'kustomize.toolkit.fluxcd.io/prune',
  'argocd.argoproj.io/sync-options',
];
const map = bare('v1', 'ConfigMap', 'a');

it.each([
  [{ annotations: { [HELM]: 'keep' } }, `${HELM}: keep`],
  [{ annotations: { [HELM]: ' Keep ' } }, `${HELM}: keep`],
  [{ annotations: { [HELM]: 'delete' } }, undefined],
  [{ annotations: { [FLUX]: 'disabled' } }, `${FLUX}: disabled`],
  [{ labels: { [FLUX]: 'Disabled' } }, `${FLUX}: disabled`],
  [{ annotations: { [FLUX]: 'enabled' } }, undefined],
  [{ annotations: { [ARGO]: 'Validate=false, Prune=false' } }, `${ARGO}: Prune=false`],
  [{ annotations: { [ARGO]: 'Delete=confirm' } }, `${ARGO}: Delete=confirm`],
  [{ annotations: { [ARGO]: 'ServerSideApply=true,PruneLast=false' } }, undefined],
])('finds the mark in %j', (metadata, mark) => {
  expect(keepMarkOf(live(map, metadata))).toBe(mark);
});

const statefulSet = (spec: object) => bare('apps/v1', 'StatefulSet', 'a', { spec });
const claims = { volumeClaimTemplates: [{ metadata: { name: 'data' } }] };
const deletingClaims = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } };
const [DATA, FOREIGN] = ['it holds data', 'it holds values that bindata did not write (extra)'];

it.each<[string, any, string?, string?]>([
  ['a ConfigMap of ours', live(map)],
  ['a custom resource', bare('example.com/v1', 'Widget', 'a'), DATA, DATA],
  ['a ConfigMap that a program has written to', live(map, { managedFields: [OURS, managed('app')] }), FOREIGN, FOREIGN],
  ['a StatefulSet without claims', statefulSet(deletingClaims)],
  ['a StatefulSet that leaves its claims', statefulSet(claims), undefined, DATA],
  [
    'a StatefulSet that takes its claims along',
    statefulSet({ ...claims, ...deletingClaims }),
    'its volume claims would be deleted with it',
    DATA,
  ],
])('says why %s is not deleted, and why not recreated', (...[, object, kept, notRecreated]) => {
  expect([whyKept(object, {}), whyNotRecreated(object, {})]).toEqual([kept, notRecreated]);
});
