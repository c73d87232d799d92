import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { OperatorConfig } from '../../core/generated/config.ts';
import type { FetchContext } from '../../io/context.ts';
import { explained } from '../../io/failure.ts';
import { withDependencies } from '../catalog/closure.ts';
import { openCatalog } from '../fetch/catalog-files.ts';
import { asName } from './guess.ts';

const PACKAGE = /^(?:([a-z0-9](?:[-a-z0-9]*[a-z0-9])?)=)?([a-z0-9][-a-z0-9.]*)(?:@(.+))?$/;

export type Packages = {
  readonly operators: readonly OperatorConfig[];
  /** The stages of their dependencies, in order. */
  readonly stages: readonly string[];
};

export const namesPackage = (text: string, root: string): boolean =>
  PACKAGE.test(text) && !existsSync(resolve(root, text));

/** Turns `[NAME=]PACKAGE[@RANGE]` arguments into operators, and adds those that they need in earlier stages. */
export async function packagesFrom(
  address: string,
  texts: readonly string[],
  context: FetchContext,
): Promise<Packages> {
  const { catalog } = await explained(`cannot fetch ${address}`, () => openCatalog(address, context));
  const asked = texts.map((text) => {
    const [, name, own, version] = PACKAGE.exec(text) ?? [];
    return { name, wanted: { package: own, version } };
  });
  const needed = withDependencies(
    asked.map(({ wanted }) => wanted),
    catalog,
  );
  const deepest = Math.max(0, ...needed.map(({ depth }) => depth));
  const stages = Array.from({ length: deepest }, (_item, n) =>
    n === 0 ? 'infrastructure' : `infrastructure-${n + 1}`,
  );
  const operators = needed
    .toSorted((a, b) => b.depth - a.depth)
    .map(({ wanted, depth }) => ({
      name: asked.find((it) => it.wanted.package === wanted.package)?.name ?? asName(wanted.package ?? ''),
      source: { catalog: address, ...wanted },
      stage: stages[deepest - depth],
    }));
  return { operators, stages };
}
