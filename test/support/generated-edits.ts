import fc from 'fast-check';

/** Each field is left out in some objects, so that the server's defaults come into play. */
const some = (fields: Record<string, fc.Arbitrary<any>>) => fc.record(fields, { requiredKeys: [] });
const oneOf = (...values: any[]) => fc.constantFrom(...values);
const merged = (...parts: fc.Arbitrary<any>[]) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));
const named = (names: string[], item: fc.Arbitrary<any>, minLength = 0) =>
  fc
    .tuple(fc.shuffledSubarray(names, { minLength }), ...names.map(() => item))
    .map(([chosen, ...items]) => chosen.map((name, n) => ({ name, ...items[n] })));

const texts = some({ a: oneOf('1', '2'), b: oneOf('1') });
const handler = oneOf({ httpGet: { port: 80 } }, { httpGet: { port: 81, path: '/a' } }, { exec: { command: ['a'] } });
const probe = merged(
  fc.oneof(handler, oneOf({ tcpSocket: { port: 80 } }, { grpc: { port: 80 } })),
  some({ periodSeconds: oneOf(5) }),
);
const source = oneOf(
  {},
  { value: 'a' },
  { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
  { valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } },
  { valueFrom: { configMapKeyRef: { name: 'none', key: 'a', optional: true } } },
);
const container = merged(
  fc.record({ image: oneOf('a', 'a:latest', 'a:1', 'a:2').map((image) => `registry.example.com/${image}`) }),
  some({
    imagePullPolicy: oneOf('Never'),
    args: fc.subarray(['a', 'b'], { minLength: 1 }),
    env: named(['A', 'B', 'C'], source),
    resources: some({ limits: some({ cpu: oneOf('0.5', 1), memory: oneOf('1Gi') }) }),
    livenessProbe: probe,
    readinessProbe: probe,
    lifecycle: some({ preStop: fc.oneof(handler, oneOf({ sleep: { seconds: 1 } })) }),
    securityContext: some({
      seccompProfile: oneOf({ type: 'RuntimeDefault' }, { type: 'Localhost', localhostProfile: 'a' }),
    }),
  }),
);
const volume = oneOf(
  {},
  { emptyDir: { medium: 'Memory' } },
  { configMap: { name: 'none', optional: true } },
  { hostPath: { path: '/a' } },
  { projected: { sources: [{ serviceAccountToken: { path: 'a' } }] } },
  { downwardAPI: { items: [{ path: 'a', fieldRef: { fieldPath: 'metadata.name' } }] } },
);
const pod = merged(
  fc.record({ containers: named(['manager', 'proxy'], container, 1) }),
  oneOf({}, {}, { serviceAccountName: 'a' }, { serviceAccountName: 'b' }, { serviceAccount: 'a' }),
  some({
    initContainers: named(['init'], merged(container, oneOf({ restartPolicy: 'Always' }))),
    volumes: named(['a', 'b'], volume),
    hostNetwork: oneOf(true),
    dnsPolicy: oneOf('Default'),
    tolerations: fc.subarray([
      { key: 'a', operator: 'Exists' },
      { key: 'b', operator: 'Exists' },
    ]),
    securityContext: some({ runAsUser: oneOf(1000) }),
    terminationGracePeriodSeconds: oneOf(1),
  }),
);

const template = (name: string, rest = {}) =>
  fc.tuple(pod, some({ annotations: texts })).map(([spec, metadata]) => ({
    metadata: { ...metadata, labels: { app: name } },
    spec: { ...spec, ...rest },
  }));

const workload = (name: string, fixed: object, fields: Record<string, fc.Arbitrary<any>>) =>
  merged(
    fc.record({ template: template(name) }),
    oneOf({ selector: { matchLabels: { app: name } }, ...fixed }),
    some({ revisionHistoryLimit: oneOf(1), ...fields }),
  );

const strategy = (other: string, rollingUpdate: object) =>
  oneOf({ type: other }, { type: 'RollingUpdate' }, { rollingUpdate }, { type: 'RollingUpdate', rollingUpdate });

const port = (name: string, number: number) =>
  some({ targetPort: oneOf(8080, 'web'), protocol: oneOf('TCP', 'UDP') }).map((rest) => ({
    name,
    port: number,
    ...rest,
  }));
const service = merged(
  fc.record({ selector: oneOf({ app: 'a' }, { app: 'a', tier: 'b' }) }),
  fc.record({
    ports: fc.oneof(fc.tuple(port('a', 80)), fc.tuple(port('a', 81)), fc.tuple(port('b', 82), port('a', 80))),
  }),
  oneOf(
    {},
    { clusterIP: 'None' },
    { type: 'NodePort' },
    { type: 'NodePort', externalTrafficPolicy: 'Local' },
    { type: 'LoadBalancer' },
    { type: 'LoadBalancer', externalTrafficPolicy: 'Local' },
    { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false },
    { type: 'ExternalName', externalName: 'a.example.com' },
    { internalTrafficPolicy: 'Local' },
    { externalIPs: ['192.0.2.1'] },
  ),
  oneOf(
    {},
    { sessionAffinity: 'ClientIP' },
    { sessionAffinity: 'ClientIP', sessionAffinityConfig: { clientIP: { timeoutSeconds: 5 } } },
  ),
);

/** For a kind that does not exist, so that nothing is ever called. */
const idle = { apiGroups: ['none.example.com'], apiVersions: ['v1'], resources: ['nothings'] };
const webhook = merged(
  oneOf({ admissionReviewVersions: ['v1'], sideEffects: 'None' }),
  fc.record({
    clientConfig: oneOf(
      { url: 'https://127.0.0.1:1/' },
      { service: { namespace: 'default', name: 'none' } },
      { service: { namespace: 'default', name: 'none', port: 9443, path: '/a' } },
    ),
    rules: fc
      .subarray(['CREATE', 'UPDATE'], { minLength: 1 })
      .map((all) => all.map((it) => ({ ...idle, operations: [it] }))),
  }),
  some({
    failurePolicy: oneOf('Ignore'),
    timeoutSeconds: oneOf(3),
    namespaceSelector: some({ matchLabels: texts, matchExpressions: oneOf([{ key: 'a', operator: 'Exists' }]) }),
    matchConditions: named(['a', 'b'], oneOf({ expression: 'true' })),
  }),
);

const webhooks = () => fc.record({ webhooks: named(['a.example.com', 'b.example.com'], webhook, 1) });
const withSpec = (spec: (name: string) => fc.Arbitrary<any>) => (name: string) => fc.record({ spec: spec(name) });

/** Only the DaemonSets and Jobs run Pods. A DaemonSet under OnDelete would wait for a person, so it selects no node. */
const KINDS: [string, string, (name: string) => fc.Arbitrary<any>][] = [
  [
    'apps/v1',
    'Deployment',
    withSpec((name) => workload(name, { replicas: 0 }, { strategy: strategy('Recreate', { maxSurge: 2 }) })),
  ],
  [
    'apps/v1',
    'StatefulSet',
    withSpec((name) =>
      workload(
        name,
        { replicas: 0 },
        { serviceName: oneOf('a'), updateStrategy: strategy('OnDelete', { partition: 1 }) },
      ),
    ),
  ],
  [
    'apps/v1',
    'DaemonSet',
    withSpec((name) =>
      workload(name, {}, { updateStrategy: strategy('OnDelete', { maxUnavailable: 2 }) }).map((spec) => ({
        ...spec,
        template: { ...spec.template, spec: { ...spec.template.spec, nodeSelector: { none: 'none' } } },
      })),
    ),
  ],
  [
    'batch/v1',
    'Job',
    withSpec((name) =>
      merged(
        fc.record({ template: template(name, { restartPolicy: 'Never' }) }),
        some({ backoffLimit: oneOf(2), completions: oneOf(1), activeDeadlineSeconds: oneOf(3600) }),
      ),
    ),
  ],
  ['v1', 'Service', withSpec(() => service)],
  ['admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', webhooks],
  ['admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', webhooks],
  [
    'networking.k8s.io/v1',
    'NetworkPolicy',
    withSpec(() => merged(oneOf({ podSelector: {} }), some({ egress: oneOf([{}]), ingress: oneOf([{}]) }))),
  ],
];

/** Mostly `before`, with some of its fields as `other` has them. */
function blend(before: any, other: any, isChanged: () => boolean): any {
  const spec = { ...before.spec };
  for (const key of Object.keys({ ...before.spec, ...other.spec })) if (isChanged()) spec[key] = other.spec[key];
  return { ...other, spec };
}

/** Two releases with `count` objects of each kind, under the same names. */
export function generatedReleases(seed: number, count: number): [object[], object[]] {
  const pairs = KINDS.flatMap(([apiVersion, kind, body], place) =>
    Array.from({ length: count }, (_item, n) => {
      const name = `${kind.toLowerCase()}-${n}`;
      const metadata = some({ labels: texts, annotations: texts }).map((rest) => ({ name, ...rest }));
      const object = merged(oneOf({ apiVersion, kind }), fc.record({ metadata }), body(name));
      const both = fc.tuple(object, object, fc.infiniteStream(fc.boolean()));
      const [before, other, coins] = fc.sample(both, {
        seed: seed * 10_000 + place * 1000 + n,
        numRuns: 1,
        unbiased: true,
      })[0]!;
      // A Job with another template is simply a new one.
      return [before, kind === 'Job' ? blend(before, other, () => coins.next().value) : other];
    }),
  );
  const accounts = ['a', 'b'].map((name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } }));
  return [
    [...accounts, ...pairs.map(([before]) => before)],
    [...accounts, ...pairs.map(([, after]) => after)],
  ];
}
