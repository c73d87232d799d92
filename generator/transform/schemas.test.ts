import { describe, expect, it } from 'vitest';
import { csv, deployment, generated, object, service, yaml } from '../../test/support/manifests.ts';

const lineOf = (text, word) => text.split('\n').findIndex((line) => line.includes(word)) + 1;
const failureOf = (operators, config?) =>
  generated(operators, config).then(
    () => [],
    ({ problems }) => problems,
  );
const CONTAINER = 'spec.template.spec.containers';

describe("Kubernetes' own schemas", () => {
  const misspelt = deployment('a', { imagePullPolice: 'Always' });

  it.each([
    ['a file of several', [service('a', 'a'), deployment('b'), misspelt]],
    ['a List', [{ apiVersion: 'v1', kind: 'List', items: [deployment('b'), misspelt] }]],
  ])('name the line of an unknown field in %s', async (_case, objects) => {
    expect(await failureOf({ a: objects })).toMatchObject([
      {
        line: lineOf(yaml(...objects), 'imagePullPolice'),
        message: expect.stringContaining(`${CONTAINER}[0].imagePullPolice, which Kubernetes`),
        remedy: expect.stringContaining('Did you mean "imagePullPolicy"?'),
      },
    ]);
  });

  it('pass what is completed or decrypted on its way to the cluster', async () => {
    const sized = deployment('a', { resources: { limits: { memory: '${MEMORY}Mi' } } });
    const encrypted = object('v1', 'Secret', 's', { data: { key: 'ENC[AES256_GCM,data:a]' }, sops: { mac: 'ENC[]' } });
    expect(await failureOf({ a: [sized, encrypted] })).toEqual([]);
  });

  it('let the field pass once the remedy is followed', async () => {
    const [{ remedy }] = await failureOf({ a: [misspelt] });
    const uncheckedFields = [/uncheckedFields: \['(.*)'\]/.exec(remedy)[1]];
    const { pod, messages } = await generated({ a: { objects: [misspelt], uncheckedFields } });
    expect([pod('a').containers[0].imagePullPolice, messages]).toEqual(['Always', []]);
  });

  it('let it pass with a warning for an operator that needs a newer Kubernetes', async () => {
    const { pod, messages } = await generated({ a: [csv('a', { deployments: [misspelt], minKubeVersion: '1.99.0' })] });
    expect([pod('a').containers[0].imagePullPolice, messages.length]).toEqual(['Always', 1]);
  });

  it('leave a variable for Flux to complete', async () => {
    const { messages } = await generated({ a: [object('v1', 'Secret', 's', { data: { key: '${KEY}' } })] });
    expect(messages).toEqual([]);
  });

  it('never quote a value', async () => {
    const problems = await failureOf({ a: [object('v1', 'Secret', 's', { data: { key: 'hunter2!' } })] });
    expect(problems[0].message).toContain('needs base64 at data.key');
    expect(JSON.stringify(problems)).not.toContain('hunter2');
  });

  it('warn of a required field', async () => {
    const { messages } = await generated({
      a: [{ ...deployment('a'), spec: { template: deployment('a').spec.template } }],
    });
    expect(messages).toEqual(['Deployment test-system/a lacks spec.selector']);
  });
});

describe('unknown fields in a bundle', () => {
  const probe = { tcpSocket: { port: 80 } };
  const objects = [
    csv('a', { deployments: [deployment('a', { colour: 'red', livenessprobe: { ...probe, shade: 1 } })] }),
  ];

  it('are dropped or read in any letter case, as in OLM, with a warning at their line', async () => {
    const { pod, warnings } = await generated({ a: objects });
    expect(pod('a').containers).toEqual([{ name: 'manager', image: expect.any(String), livenessProbe: probe }]);
    expect(warnings.map(({ line }) => line)).toEqual(
      ['colour', 'livenessprobe', 'shade'].map((word) => lineOf(yaml(...objects), word)),
    );
  });

  it('are still there for a patch that removes them', async () => {
    const patch = ['colour', 'livenessprobe'].map((field) => ({
      op: 'remove',
      path: `/spec/template/spec/containers/0/${field}`,
    }));
    expect(
      (await generated({ a: { objects, patches: [{ target: { kind: 'Deployment' }, patch }] } })).messages,
    ).toEqual([]);
  });

  it('are refused where a patch has added them', async () => {
    const patches = [{ target: { kind: 'Deployment' }, patch: { spec: { replica: 2 } } }];
    await expect(generated({ a: { objects, patches } })).rejects.toThrow('Did you mean "replicas"?');
  });
});

describe('a repeated key in a list', () => {
  const ports = [
    { name: 'http', containerPort: 8080 },
    { name: 'metrics', containerPort: 8080, protocol: 'TCP' },
  ];

  it('loses the second name of a port, whose users get its number', async () => {
    const exposing = (app) =>
      service(app, app, { spec: { selector: { app }, ports: [{ port: 80, targetPort: 'metrics' }] } });
    const server = deployment('a', { ports, readinessProbe: { httpGet: { port: 'metrics' } } });
    const { pod, all, messages } = await generated({ a: [server, exposing('a'), exposing('b')] });
    expect(pod('a').containers[0]).toMatchObject({ ports: [ports[0]], readinessProbe: { httpGet: { port: 8080 } } });
    expect(all('Service').map(({ spec }) => spec.ports[0].targetPort)).toEqual([8080, 'metrics']);
    expect(messages).toEqual([expect.stringContaining('containerPort 8080 and protocol "TCP" twice')]);
  });

  it('loses an exact copy', async () => {
    const imagePullSecrets = ['a', 'b', 'a', 'a'].map((name) => ({ name }));
    expect((await generated({ a: [deployment('a', {}, { imagePullSecrets })] })).pod('a').imagePullSecrets).toEqual([
      { name: 'a' },
      { name: 'b' },
    ]);
  });

  it('is refused where the second says more', async () => {
    const server = deployment('a', { ports: [ports[0], { ...ports[1], hostPort: 80 }] });
    await expect(generated({ a: [server] })).rejects.toThrow('containerPort 8080 and protocol "TCP" twice');
  });
});
