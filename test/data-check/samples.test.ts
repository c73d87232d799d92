import { Environment } from '@marcbachmann/cel-js';
import { beforeAll, expect, test } from 'vitest';
import { celValue } from '../../core/crd/cel/data.ts';
import { compile } from '../../core/crd/cel/program.ts';
import { RuleError, Undecidable } from '../../core/crd/cel/values.ts';
import { Structural } from '../../core/crd/structural.ts';
import { violationsOf } from '../../core/crd/violations.ts';
import { stringifyJson } from '../../core/json/json.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { EXPRESSIONS, KEYWORDS } from './samples.ts';
import { crdOf, createCrd, DRY_RUN, resourceOf, urlOf, versionOf } from './server.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

/** What the server says against each value of each schema. One request tries a value of every schema. */
async function complaints(plural: string, rows: { schema: any; values: any[] }[]): Promise<string[][]> {
  const properties = Object.fromEntries(rows.map(({ schema }, i) => [`f${i}`, schema]));
  await createCrd(cluster, crdOf(plural, [versionOf('v1', { type: 'object', properties })]));
  const said = rows.map(({ values }) => values.map(() => ''));
  for (let column = 0; rows.some(({ values }) => column < values.length); column++) {
    const fields = Object.fromEntries(rows.map(({ values }, i) => [`f${i}`, values[column]]));
    const { status, body } = await cluster.request(
      'POST',
      `${urlOf(plural)}?${DRY_RUN}`,
      resourceOf(plural, 'a', fields),
    );
    expect([201, 422], body.message).toContain(status);
    for (const { field, message } of body.details?.causes ?? []) {
      const row = /^f(\d+)/.exec(field)?.[1] ?? / f(\d+)\b/.exec(message)?.[1];
      expect(row, body.message).toBeDefined();
      said[row!][column] += message;
    }
  }
  return said;
}

test('types, bounds, patterns and formats refuse what the server refuses', async () => {
  const said = await complaints(
    'keywords',
    KEYWORDS.map(([schema, values]) => ({ schema, values })),
  );
  const results = KEYWORDS.flatMap(([schema, values], row) =>
    values.map((value, column) => {
      const found = violationsOf(value, new Structural(schema));
      const isRefused = found.some(({ isCertain }) => isCertain);
      const isDecided = isRefused || found.length === 0;
      const agrees = !isDecided || isRefused === (said[row][column] !== '');
      return { isDecided, agrees, text: `${stringifyJson([schema, value])}: ${said[row][column] || 'accepted'}` };
    }),
  );
  expect(results.filter(({ agrees }) => !agrees).map(({ text }) => text)).toEqual([]);
  expect(results.filter(({ isDecided }) => !isDecided).length).toBeLessThan(results.length / 20);
});

const FAILS = 'an error';
const UNDECIDED = 'undecided';

function evaluated(source: string, schema: any, value: any): unknown {
  const { ast } = new Environment({ enableOptionalTypes: true }).parse(source);
  try {
    return compile(ast)({ variables: new Map([['self', celValue(value, new Structural(schema))]]), spend: () => {} });
  } catch (error) {
    if (error instanceof RuleError) return FAILS;
    if (error instanceof Undecidable) return UNDECIDED;
    throw error;
  }
}

test('CEL expressions have the values that they have on the server', async () => {
  const rows = EXPRESSIONS.flatMap(([input, inputs, expressions]) =>
    expressions.map((expression) => {
      const source = `string(${expression.replace(/\bX\b/g, 'self.x')})`;
      const properties = { x: input, ours: { type: 'string', maxLength: 200 } };
      const schema = { type: 'object', properties, 'x-kubernetes-validations': [{ rule: `${source} == self.ours` }] };
      const values = inputs.map((x) => ({ x, ours: evaluated(source, schema, { x }) }));
      return { expression, schema, values };
    }),
  );
  const said = await complaints('expressions', rows);
  const results = rows.flatMap(({ expression, values }, row) =>
    values.map(({ x, ours }, column) => {
      const theirs = said[row][column];
      const agrees = ours === FAILS ? /evaluating rule|did not match a supported/.test(theirs) : theirs === '';
      return { ours, agrees, text: `${expression} of ${stringifyJson(x)} is ${stringifyJson(ours as any)}: ${theirs}` };
    }),
  );
  const decided = results.filter(({ ours }) => ours !== UNDECIDED);
  expect(decided.filter(({ agrees }) => !agrees).map(({ text }) => text)).toEqual([]);
  expect(decided.length).toBeGreaterThan(0.95 * results.length);
});
