import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratch } from '../test/support/cli.ts';
import { loadConfig } from './config.ts';

const BASE = `name: shop
version: 1.0.0
controller: {image: example.com/init, replicas: 2}
patches: [{target: {kind: A}, patch: {}}]
operators:
- name: db
  source: {git: ../db.git, ref: v1, path: config, goModule: m}
  exclude: [{kind: A}]
  resources: [orders.yaml, /abs.yaml]
  patches: [{target: {kind: B}, patch: {}}]
- name: web
  source: {chart: charts/web, valuesFiles: [web.yaml], values: {a: 1, b: {c: 2}}}
- name: dns
  source: {catalog: "example.com/catalog:v1", package: dns}
`;

function load(variant: string, ...assignments: string[]) {
  const folder = scratch({ 'base/bindata.yaml': BASE, 'edge.yaml': `extends: base/bindata.yaml\n${variant}` });
  const loaded = loadConfig(join(folder, 'edge.yaml'), assignments);
  const operators: any = Object.fromEntries(loaded.operators.map((one) => [one.settings.name, one]));
  return { ...loaded, operators };
}

describe('extends', () => {
  it("finds the base's files where the base has them", () => {
    const { db, web, dns } = load('').operators;
    expect(db.settings).toMatchObject({
      source: { git: './db.git', path: 'config', goMod: './base/go.mod' },
      resources: ['./base/orders.yaml', '/abs.yaml'],
    });
    expect(web.settings.source).toMatchObject({ chart: './base/charts/web', valuesFiles: ['./base/web.yaml'] });
    expect(dns.settings.source.catalog).toBe('example.com/catalog:v1');
  });

  it('merges mappings and operators, adds patches, and replaces other lists', () => {
    const { config, operators } = load(`version: null
controller: {replicas: 1}
operators:
- {name: new, source: {path: new}}
- {name: dns, source: null}
- {name: web, source: {values: {a: null, b: {d: 3}}}}
- name: db
  source: {ref: v2}
  exclude: []
  patches: [{target: {kind: C}, patch: {}}]`);
    expect([config.version, config.controller]).toEqual([undefined, { image: 'example.com/init', replicas: 1 }]);
    expect(Object.keys(operators)).toEqual(['db', 'web', 'new']);
    expect(operators.web.settings.source.values).toEqual({ a: null, b: { c: 2, d: 3 } });
    expect(operators.db.settings).toMatchObject({ source: { ref: 'v2', path: 'config' }, exclude: [] });
    const placed = operators.db.settings.patches.map(({ target }, index) => {
      const { file, line } = operators.db.placeOf('patches', index);
      return `${target.kind} ${file.split('/').at(-1)}:${line}`;
    });
    expect(placed).toEqual(['A bindata.yaml:4', 'B bindata.yaml:10', 'C edge.yaml:11']);
  });

  it('merges variables by name, whether they are a mapping or a list', () => {
    const field = (fieldPath: string) => ({ valueFrom: { fieldRef: { fieldPath } } });
    const base = [
      { name: 'A', value: 'a' },
      { name: 'B', valueFrom: { secretKeyRef: {} } },
      { name: 'C' },
      { name: 'D' },
    ];
    const folder = scratch({
      'base.yaml': JSON.stringify({ name: 'shop', operators: [{ name: 'db', source: { path: 'db' }, env: base }] }),
      'edge.yaml': JSON.stringify({
        extends: 'base.yaml',
        operators: [{ name: 'db', env: [{ name: 'B', ...field('b') }] }],
      }),
    });
    const { operators } = loadConfig(join(folder, 'edge.yaml'), ['operators.db.env.C=c', 'operators.db.env.D=null']);
    expect(operators[0]!.readEnv()).toEqual([
      { name: 'A', value: 'a' },
      { name: 'B', ...field('b') },
      { name: 'C', value: 'c' },
    ]);
  });

  it('replaces a source by one of another kind', () => {
    const { db } = load('operators: [{name: db, source: {path: here}}]').operators;
    expect(db.settings.source).toEqual({ path: 'here' });
  });

  it.each([
    ['operators:\n- {name: db, webhook: false}', /edge.yaml:3: unknown key "webhook"/],
    ['operators:\n- {name: bd, webhooks: false}', /edge.yaml:3: .* lacks "source"/],
    ['operators:\n- {name: db, stage: x}', /edge.yaml:3: there is no stage "x"/],
    ['operators: [{name: db}, {name: db, source: {path: a}}]', /edge.yaml:2: two operators are named "db"/],
  ])('names the file of mistake %#', (variant, message) => {
    expect(() => load(variant)).toThrow(message);
  });

  it.each([
    [{}, /a.yaml:1: there is no file ".*b.yaml"/],
    [{ 'b.yaml': 'name: b\nextends: ./a.yaml' }, /b.yaml:2: .*a.yaml would extend itself/],
    [{ 'b.yaml': 'name: b\noperators: 5' }, /b.yaml:2: operators must be a list/],
  ])('refuses base %#', (files, message) => {
    expect(() => loadConfig(join(scratch({ ...files, 'a.yaml': 'extends: b.yaml' }), 'a.yaml'))).toThrow(message);
  });
});

describe('--set', () => {
  it('gives each value the type of its key', () => {
    const { config, operators } = load(
      '',
      'version=1.10',
      'controller.replicas=3',
      'env.LEVEL=007',
      'registries.example\\.com:5000.plainHttp=true',
      'operators.db.source.ref=2.0',
      'operators.db.watchNamespaces=[a, b]',
      'operators.web.source.values.b.c=false',
      'operators.dns=null',
    );
    expect(config).toMatchObject({
      version: '1.10',
      controller: { replicas: 3 },
      env: { LEVEL: '007' },
      registries: { 'example.com:5000': { plainHttp: true } },
    });
    expect(operators.db.settings).toMatchObject({ source: { ref: '2.0' }, watchNamespaces: ['a', 'b'] });
    expect(operators.web.settings.source.values).toEqual({ a: 1, b: { c: false } });
    expect(operators.dns).toBeUndefined();
  });

  it.each([
    ...['1.10', '0123', '12e4567', 'no', 'a: b #c', '*'].map((typed) => [typed, typed]),
    ['-3', -3],
    ['"3"', '3'],
    ['[a, 1]', ['a', 1]],
  ])("gives a chart's value %s the type that Helm would", (typed, value) => {
    expect(load('', `operators.web.source.values.a=${typed}`).operators.web.settings.source.values.a).toEqual(value);
  });

  it.each([
    ['version', /--set takes KEY=VALUE/],
    ['verison=1', /--set verison: unknown key "verison".*\n.*Did you mean "version"/],
    ['controller.replicas=two', /--set controller.replicas: controller.replicas must be integer/],
    ['operators.bd.stage=a', /there is no operator "bd"\n.*Did you mean "db"/],
    ['operators.db=a', /names no setting/],
    ['extends=a.yaml', /Use --config/],
  ])('refuses %s', (assignment, message) => {
    expect(() => load('', assignment)).toThrow(message);
  });
});
