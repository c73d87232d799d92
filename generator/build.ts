import { assemble, type Assembly } from './assemble/assemble.ts';
import { imagesIn, withExportedImages, withOtherImages, withPins } from './assemble/images.ts';
import type { Part } from './assemble/members.ts';
import { ResultCache } from './cache.ts';
import { checkResources } from './check-resources.ts';
import { awaitEvery, refuse } from '../core/every.ts';
import type { Gathered, Run } from './gather.ts';
import { buildOperator, type BuiltOperator } from './operator.ts';
import { pinImages } from './fetch/pin-images.ts';

const cacheOf = ({ context }: Run): ResultCache<BuiltOperator> => new ResultCache(context.cacheDir, 'operators');

export function builtFrom({ operator, input, recipe, key }: Gathered, run: Run): BuiltOperator {
  const cache = cacheOf(run);
  return cache.get(key) ?? cache.set(key, buildOperator(input, recipe, operator.placeOf));
}

/** Takes promises, so that one operator's failed fetch is reported along with another's broken manifest. */
export async function buildPayload(operators: readonly Promise<Gathered>[], run: Run): Promise<Assembly> {
  cacheOf(run).trim();
  const parts = await awaitEvery(operators.map(async (gathered) => partOf(await gathered, run)));
  const { errors, warnings } = await checkResources(parts, await Promise.all(operators));
  refuse(errors);
  const assembly = assemble(withExportedImages(parts), run.loaded);
  return { ...assembly, warnings: [...assembly.warnings, ...warnings] };
}

async function partOf(gathered: Gathered, run: Run): Promise<Part> {
  const { operator, lock, version, warnings = [] } = gathered;
  const built = builtFrom(gathered, run);
  const whole: Part = {
    ...operator,
    ...built,
    source: lock,
    version: version ?? built.bundle?.version,
    warnings: [...warnings, ...built.warnings],
  };
  const { part, mentioned } = withOtherImages(whole, run.loaded);
  if (!operator.settings.pinImages) return part;
  const images = { images: imagesIn(part), mentioned };
  return withPins(part, await pinImages(images, gathered.pins, run.context, operator.settings.name));
}
