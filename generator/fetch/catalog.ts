import { parseReference } from '../../core/kube/image.ts';
import { FetchFailure } from '../../io/failure.ts';
import { pick } from '../catalog/pick.ts';
import { openCatalog } from './catalog-files.ts';
import type { Job, Pin, Resolved } from './fetcher.ts';
import { fetchImage } from './image.ts';

async function choose({ source, context, placeOf }: Job): Promise<Pin> {
  const { catalog, digest } = await openCatalog(source.catalog ?? '', context, placeOf('catalog'));
  const { release, lock } = pick(catalog, source, placeOf);
  return { resolved: release.name, catalog: { digest, ...lock } };
}

/** Once the bundle is locked, the catalog is not read again. */
export async function fetchFromCatalog(job: Job): Promise<Resolved> {
  const { resolved, catalog } = job.pin.catalog ? job.pin : await choose(job);
  const image = catalog?.image ?? '';
  if (!parseReference(image)) {
    throw new FetchFailure(`the catalog names no image for ${resolved}`, 'Choose another version.');
  }
  const bundle = await fetchImage({ ...job, source: { image } });
  return { ...bundle, pin: { resolved, digest: bundle.pin.digest, catalog } };
}
