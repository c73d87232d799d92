import { expect, it } from 'vitest';
import { binding, configMap, deployment, readsSecret, role, secret } from '../../test/support/product.ts';
import { bare, live } from '../../test/support/snapshot.ts';
import { whyStillNeeded } from './needs.ts';

const app = deployment('app', { ...readsSecret('login'), pod: { serviceAccountName: 'account' } });
const pod = {
  apiVersion: 'v1',
  kind: 'Pod',
  spec: app.spec.template.spec,
  metadata: { name: 'pod', labels: { app: 'app' } },
};
const [login, account] = [secret('login', 'a'), bare('v1', 'ServiceAccount', 'account')];
const rbac = [role('role'), { ...binding('binding', 'role'), subjects: [{ kind: 'ServiceAccount', name: 'account' }] }];
const service = bare('v1', 'Service', 'service', { spec: { selector: { app: 'app' } } });
const serving = {
  ...service,
  metadata: { name: 'serving', annotations: { 'service.beta.openshift.io/serving-cert-secret-name': 'login' } },
};
const certificate = (name: string, secretName: string, issuer: string) =>
  bare('cert-manager.io/v1', 'Certificate', name, { spec: { secretName, issuerRef: { name: issuer } } });
const issuer = (name: string, spec = {}) => bare('cert-manager.io/v1', 'Issuer', name, { spec });
const chain = [
  certificate('leaf', 'login', 'ca'),
  issuer('ca', { ca: { secretName: 'key' } }),
  certificate('root', 'key', 'self'),
  issuer('self'),
];
const ownedBy = (object: any, owner: string) => ({
  ...object,
  metadata: { ...object.metadata, ownerReferences: [{ uid: `uid-${owner}` }] },
});
const ended = (object: object, status: object) => ({ ...object, status });
const COMPLETED = { conditions: [{ type: 'Complete', status: 'True' }] };

type Given = Partial<Record<'going' | 'kept' | 'wanted' | 'pods', object[]>> & { dependents?: [string, string][] };

function reasons({ going = [], kept = [], wanted = [], pods = [], dependents }: Given) {
  const all = (objects: any[]) => objects.map((object) => live(object, {}, object.status));
  const scene = {
    going: all(going),
    kept: all(kept),
    wanted: all(wanted),
    pods: all(pods),
    dependents: new Map(dependents),
  };
  return Object.fromEntries(
    [...whyStillNeeded(scene)].map(([identity, because]) => [identity.replace(/.*\//, ''), because]),
  );
}

it.each<[string, Given, string[]]>([
  ['nothing for a workload that goes too', { going: [app, login, account, service, ...rbac] }, []],
  ['only what a wanted workload names', { wanted: [app, account], going: [login, service, ...rbac] }, ['login']],
  [
    'the RBAC of an account that is still used',
    { wanted: [app], going: [account, ...rbac] },
    ['account', 'binding', 'role'],
  ],
  [
    'the Service and RBAC of a kept workload',
    { kept: [app], going: [service, ...rbac, role('other')] },
    ['binding', 'role', 'service'],
  ],
  [
    "what another's Pod needs, but no RBAC of a wanted account",
    { pods: [pod], going: [login, service, ...rbac] },
    ['login', 'service'],
  ],
  ['nothing for a Pod that has exited', { pods: [ended(pod, { phase: 'Failed' })], going: [login] }, []],
  [
    'nothing for a kept Job that has ended',
    { kept: [ended({ ...app, apiVersion: 'batch/v1', kind: 'Job' }, COMPLETED)], going: [login] },
    [],
  ],
  ['nothing for an account that is kept and unused', { kept: [account], going: rbac }, []],
  ['the chain of a certificate', { wanted: [app], going: chain }, ['ca', 'leaf', 'root', 'self']],
  ['the Service for which a Secret is issued', { wanted: [app], going: [serving] }, ['serving']],
  [
    'only the Issuer of a Certificate that takes over',
    { wanted: [app, certificate('new', 'login', 'self')], going: chain },
    ['self'],
  ],
  ['no Certificate for a Secret that the payload now has', { wanted: [app, login], going: chain }, []],
  [
    'the owners of owners, and what they use',
    { kept: [ownedBy(configMap('data'), 'role')], going: [ownedBy(role('role'), 'app'), app, login] },
    ['app', 'login', 'role'],
  ],
  ['no owner of what goes too', { going: [ownedBy(configMap('data'), 'app'), app] }, []],
])('keeps %s', (_, given, expected) => {
  expect(Object.keys(reasons(given)).toSorted()).toEqual(expected);
});

it('names the user or the dependent', () => {
  expect(reasons({ going: [app, login], dependents: [['uid-app', 'Widget ns/a']] })).toEqual({
    app: 'it owns Widget ns/a, which would be deleted with it',
    login: 'Deployment ns/app uses it',
  });
});
