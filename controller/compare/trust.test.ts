import { X509Certificate } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { issueCertificate } from '../../scripts/cluster/certificates.ts';
import { deployment } from '../../test/support/product.ts';
import { bare, live, observed, release, snapshot, sourceIn } from '../../test/support/snapshot.ts';
import { readinessOf } from './readiness.ts';
import { expiryNotices, trustHealth } from './trust.ts';

const DAY = 86_400_000;
const hosts = ['hook.ns.svc'];
const [ca, other] = await Promise.all([0, 1].map(() => issueCertificate({ hosts: [], commonName: 'ca', isCa: true })));
const [middle, leaf, selfSigned] = await Promise.all([
  issueCertificate({ hosts: [], commonName: 'middle', isCa: true, signer: ca }),
  issueCertificate({ hosts, signer: ca, days: 60 }),
  issueCertificate({ hosts }),
]);
const below = await issueCertificate({ hosts, signer: middle, days: 120 });
const start = Date.parse(new X509Certificate(leaf.cert).validFrom);

const certificate = bare('cert-manager.io/v1', 'Certificate', 'tls', { spec: { secretName: 'tls' } });
const payload = release('1', [certificate]);
const secretWith = (...chain) =>
  live(bare('v1', 'Secret', 'tls', { publicCertificates: chain.map(({ cert }) => cert) }));

it.each([
  ['its CA', [leaf], [ca], 1, 'ready'],
  ['its CA among others', [leaf], [other, ca], 1, 'ready'],
  ['another CA of the same name', [leaf], [other], 1, 'waiting'],
  ['the certificate itself', [selfSigned], [selfSigned], 1, 'ready'],
  ['the root of its chain', [below, middle], [ca], 1, 'ready'],
  ['a root that its chain does not reach', [below], [ca], 1, 'waiting'],
  ['a CA that has ended', [below, middle], [ca], 100, 'waiting'],
  ['its CA, after its own end', [leaf], [ca], 61, 'stalled'],
  ['no certificate', [leaf], [{ cert: '\n' }], 1, 'waiting'],
  ['anything, for a certificate of another Service', [middle], [other], 1, 'ready'],
])('judges a bundle that holds %s', (_, chain, roots, days, state) => {
  const client = { service: { namespace: 'ns', name: 'hook' }, caBundle: btoa(roots.map(({ cert }) => cert).join('')) };
  const seen = { cluster: observed([secretWith(...chain)]), now: start + days * DAY };
  expect(trustHealth(payload.index.objects[0], client, payload, seen).state).toBe(state);
});

it.each([
  [ca, 'ready'],
  [other, 'waiting'],
])('judges the bundle of an APIService that still says it is available', (root, state) => {
  const spec = { service: { namespace: 'ns', name: 'hook' }, caBundle: btoa(root.cert) };
  const available = { conditions: [{ type: 'Available', status: 'True' }] };
  const api = live(bare('apiregistration.k8s.io/v1', 'APIService', 'v1.a', { spec }), {}, available);
  expect(readinessOf(api, sourceIn(payload), snapshot({ live: [secretWith(leaf)], now: start })).state).toBe(state);
});

describe('after a renewal', async () => {
  const ofLostCa = await issueCertificate({ hosts, signer: other });
  const app: any = deployment('app', { pod: { volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] } });
  app.spec.template.metadata.annotations = { 'bindata.dev/certificate-issuer': 'Issuer/a' };
  const withApp = release('1', [certificate, app]);
  const podSince = (time) =>
    live(
      bare('v1', 'Pod', 'app-1-a'),
      { labels: { app: 'app' }, ownerReferences: [{ kind: 'ReplicaSet', name: 'app-1' }] },
      { conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: new Date(time).toISOString() }] },
    );

  it.each([
    ['by the same CA, an old Pod is trusted', [below, middle], -DAY, 0, 'ready'],
    ['by a new CA, an old Pod is not', [ofLostCa], -DAY, 0, 'waiting'],
    ['by a new CA, a new Pod is', [ofLostCa], 0, 0, 'ready'],
    ['by a new CA, an old Pod gets its files in the end', [ofLostCa], -DAY, 121_000, 'ready'],
  ])('%s', (_, earlier, podAge, elapsed, state) => {
    const secret = { ...secretWith(leaf), earlierCertificates: [earlier.map(({ cert }) => cert)] };
    const seen = { cluster: observed([secret, live(app), podSince(start + podAge)]), now: start + elapsed };
    const client = { service: { namespace: 'ns', name: 'hook' }, caBundle: btoa(ca.cert) };
    expect(trustHealth(withApp.index.objects[0], client, withApp, seen).state).toBe(state);
  });
});

describe('a certificate near its end', () => {
  const dated = (days) => new Date(start + days * DAY).toISOString();
  const reporting = (renewal) =>
    live(certificate, {}, { notBefore: dated(0), notAfter: dated(60), renewalTime: dated(renewal) });

  it.each([
    ['is due for renewal', [secretWith(leaf)], 41, /^$/],
    ['was not renewed', [secretWith(leaf)], 51, /^CertificateExpiring: the certificate in Secret ns\/tls ends at /],
    ['has ended', [secretWith(leaf)], 61, /ended at/],
    ['is known only from its status', [reporting(40)], 51, /ends at/],
    ['is set to be renewed late', [reporting(59), secretWith(leaf)], 51, /^$/],
  ])('%s', (_, objects, days, message) => {
    const notices = expiryNotices(payload, { cluster: observed(objects), now: start + days * DAY });
    expect(notices.map((notice) => `${notice.reason}: ${notice.message}`).join()).toMatch(message);
  });
});
