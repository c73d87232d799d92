import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { canonicalJson } from '../../core/json/json.ts';
import { generated, readObjects } from '../support/manifests.ts';
import { hasShared, SHARED } from '../support/shared.ts';

const REFERENCE = join(SHARED, 'corpus/olm-reference');
const ofKind = (objects, pattern) => objects.filter(({ kind }) => pattern.test(kind));

/** Each rule that each subject holds, and where. Role names play no part. */
function rights(objects) {
  const all = ofKind(objects, /RoleBinding$/).flatMap(({ metadata: { namespace }, roleRef, subjects }) => {
    const { rules } = objects.find(
      ({ kind, metadata }) =>
        kind === roleRef.kind &&
        metadata.name === roleRef.name &&
        (kind === 'ClusterRole' || metadata.namespace === namespace),
    );
    return subjects.flatMap((subject) => rules.map((rule) => canonicalJson({ subject, namespace, rule })));
  });
  return [...new Set<string>(all)].toSorted();
}

/** OLM writes Go's zero values, and the reference has no certificate provider to name a Secret. */
function deployments(objects) {
  const ours = ['secretName', 'bindata.dev/installation', 'bindata.dev/certificate-issuer'];
  const isNoise = (key, value) => ours.includes(key) || JSON.stringify(value) === '{}';
  return ofKind(objects, /^Deployment$/).map(({ metadata: { name, namespace, labels = {} }, spec }) =>
    JSON.parse(JSON.stringify({ name, namespace, labels, spec }), (key, value) =>
      isNoise(key, value) ? undefined : value,
    ),
  );
}

const webhooks = (objects) =>
  ofKind(objects, /WebhookConfiguration$/)
    .flatMap((one) => one.webhooks.map((webhook) => canonicalJson({ kind: one.kind, webhook })))
    .toSorted();

describe.skipIf(!hasShared)("a bundle's conversion equals OLM's", () => {
  it.each([
    ['argocd-operator.v0.6.0', 'all-namespaces', 'argocd-system', undefined],
    ['argocd-operator.v0.6.0', 'own-namespace', 'argocd-system', ['argocd-system']],
    ['argocd-operator.v0.6.0', 'single-namespace', 'argocd-system', ['argocd-watch']],
    ['webhook-operator.v0.0.5', 'all-webhook-types', 'webhook-system', undefined],
  ])('for %s, %s', async (bundle, mode, namespace, watchNamespaces) => {
    const folder = join(REFERENCE, 'expected', bundle, mode);
    const theirs = readdirSync(folder).flatMap((file) => readObjects(join(folder, file)));
    const { objects, get } = await generated({
      operator: { source: { path: join(REFERENCE, 'bundles', bundle) }, namespace, watchNamespaces },
    });

    expect(rights(theirs).length).toBeGreaterThan(5);
    expect(rights(objects)).toEqual(rights(theirs));
    expect(deployments(objects)).toEqual(deployments(theirs));
    expect(webhooks(objects)).toEqual(webhooks(theirs));
    for (const { kind, metadata, spec, data } of ofKind(
      theirs,
      /^(Service|ServiceAccount|ConfigMap|CustomResourceDefinition)$/,
    )) {
      const ours = get(kind, metadata.name);
      expect([ours.metadata.namespace, ours.spec, ours.data]).toEqual([metadata.namespace, spec, data]);
    }
  });
});
