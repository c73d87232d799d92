import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { renderMarkdown } from '../../report/formats/markdown.ts';
import { report } from '../../report/report.ts';
import { bindata, scratch } from '../support/cli.ts';
import { hasPreviousRelease, previousRelease } from '../support/release.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';

async function bumpOf(product, cwd) {
  for (const release of ['old', 'new']) {
    const config = `${SHARED}/configs/${product}-${release}.yaml`;
    const { code, stderr } = await bindata(['generate', '--config', config, '--output', release], { cwd });
    expect(code, stderr).toBe(0);
  }
  const result = await report({ cwd, path: 'new', base: 'old' });
  return { result, comment: renderMarkdown(result) };
}

/** Each break has a row with its severity, its field and its CRD, and each other finding has its name. */
function expectEveryFinding({ result, comment }) {
  const rows = comment.split('\n');
  const lacksRow = ({ id, crd, version }) => {
    const { severity, fields } = result.causes.find(({ breaks }) => breaks.includes(id));
    const parts = [severity, `\`${crd}/${version}`, ...fields.map((field) => `\`${field}\``)];
    return (
      !fields.some((field) => id.endsWith(field)) || !rows.some((row) => parts.every((part) => row.includes(part)))
    );
  };
  expect(result.breaks.filter(lacksRow)).toEqual([]);

  const lastOf = (name) => name.replace(/^.*[ /]/, '');
  const staying = result.permissions.filter(({ subject }) => !result.objects.removed.includes(subject));
  const isNamed = ({ aspect }) => !['images', 'other'].includes(aspect);
  const names = [
    ...result.permissions.map(({ subject }) => lastOf(subject)),
    ...staying.flatMap(({ gained, lost }) => [...gained, ...lost].map(({ resource }) => resource)),
    ...[...result.risks, ...result.recreated, ...result.kept].map(({ object }) => object),
    ...result.workloads.flatMap(({ object, changes }) => [
      lastOf(object),
      ...changes.filter(isNamed).map(({ name }) => name),
    ]),
    ...result.images.map(({ repository }) => repository),
    ...result.movingTags.filter((tag) => tag.new).map(({ image }) => image),
    ...result.operatorChanges.map(({ name }) => name),
    ...result.crds.filter(({ level, status }) => level !== 'green' && status !== 'unchanged').map(({ name }) => name),
    ...result.objects.added,
    ...result.objects.removed,
  ];
  expect(names.filter((name) => !comment.includes(name))).toEqual([]);
  expect(comment).not.toMatch(/more rows|` and \d+ more \|/);
}

describe.skipIf(!hasShared)('two releases of the OpenStack operators', () => {
  const cwd = scratch();
  let bump;
  beforeAll(async () => {
    bump = await bumpOf('openstack', cwd);
  });

  test('lose data by one cause, which the verdict names', () => {
    expect(bump.result.breaks.filter(({ severity }) => severity === 'data-loss')).toHaveLength(112);
    expect(bump.result.failures).toEqual([
      '1 schema change can lose stored data: removal of "cephfs", "downwardAPI", "fc", "hostPath", "iscsi", "scaleIO", "storageos" in "volumes[]" (16 places in 9 CRDs).',
      expect.stringMatching(/^8 schema changes can refuse resources/),
      expect.stringMatching(/^6 schema changes can alter/),
    ]);
    expect(bump.result.cautions).toContainEqual(
      expect.stringMatching(/^3 new images on a moving tag: .*operator:main/),
    );
  });

  test('fit 20,000 bytes, with every finding and no CRD that did not change', () => {
    expect(Buffer.byteLength(bump.comment)).toBeLessThan(20_000);
    expectEveryFinding(bump);
    const unchanged = bump.result.crds.filter(({ status }) => status === 'unchanged');
    expect(unchanged.filter(({ name }) => bump.comment.includes(`| \`${name}\` |`))).toEqual([]);
  });

  test('have a short top, in which a CRD that changed hands is moved and not removed', () => {
    const placement = 'placementapis.placement.openstack.org';
    expect(bump.result.moves).toEqual([{ crd: placement, from: 'placement-operator', to: 'nova-operator' }]);
    const unfolded = bump.comment.replace(/<details>(<summary>.*?<\/summary>).*?<\/details>/gs, '$1');
    expect(unfolded).toContain(`\`${placement}\` moved from placement-operator to nova-operator`);
    expect(unfolded.split(/\s+/).length).toBeLessThan(320);
  });

  test.skipIf(!hasPreviousRelease)('give JSON with every field and id of the previous release', SOAK_ONLY, async () => {
    const args = ['report', 'new', '--base=old', '--format=json'];
    const earlier = await (await previousRelease()).start(args, { cwd }).done;
    const own = await bindata(args, { cwd });
    const sentences = { failures: expect.any(Array), cautions: expect.any(Array) };
    expect(JSON.parse(own.stdout)).toMatchObject({ ...JSON.parse(earlier.stdout), ...sentences });
  });

  test('have no finding against themselves', async () => {
    const same = await report({ cwd, path: 'new', base: 'new' });
    expect(same).toMatchObject({
      verdict: 'pass',
      breaks: [],
      permissions: [],
      workloads: [],
      conditions: [],
      images: [],
    });
  });
});

test.skipIf(!hasShared)('two releases of four charts tell their causes and workloads', SOAK_ONLY, async () => {
  const bump = await bumpOf('charts', scratch());
  const { failures, harmless, workloads } = bump.result;
  expect(failures).toEqual([
    expect.stringMatching(
      /^36 schema changes can refuse .*: a new pattern for "tokenUrl" in "oauth2" \(38 places in 9 CRDs\)/,
    ),
    '1 schema change can alter how resources are treated: another default for "shards" (2 CRDs).',
  ]);
  expect(harmless).toMatchObject([{ change: 'pattern-changed', path: 'spec.postgresql.extensions[].name' }]);
  expect(workloads.filter(({ restarts }) => restarts)).toHaveLength(9);
  expect(bump.comment).toContain('`livenessProbe.httpGet.port: 9443 → webhook-server`');
  expectEveryFinding(bump);
});

test.skipIf(!hasShared)('the updates of a public catalog fail as often as the manual says', SOAK_ONLY, async () => {
  const cwd = scratch();
  execFileSync('tar', ['-xf', `${SHARED}/corpus/catalog/community.tar.xz`], { cwd });
  const updates = [];
  for (const name of readdirSync(cwd).filter((one) => existsSync(join(cwd, one, 'old')))) {
    const result = await report({ cwd, path: `${name}/new`, base: `${name}/old`, explain: false }).catch((error) => {
      if (!/holds no CRD/.test(error.message)) throw error;
    });
    if (result) updates.push(result);
  }
  const failing = updates.filter(({ verdict }) => verdict === 'fail');
  expect({
    updates: updates.length,
    failing: failing.length,
    losingData: failing.filter(({ causes }) => causes.some(({ severity }) => severity === 'data-loss')).length,
    spared: updates.filter(({ verdict, harmless }) => verdict !== 'fail' && harmless.length > 0).length,
  }).toEqual({ updates: 294, failing: 51, losingData: 34, spared: 4 });
});
