import type { CatalogRequirement } from '../../core/generated/index.ts';
import { releasesOf, type Catalog, type Release } from './catalog.ts';

/** Best is a package that is required anyway, and then one whose current release has the API. */
function providerOf(api: string, { package: own, requires }: Release, catalog: Catalog): string | undefined {
  const has = (release: Release | undefined): boolean => release?.provides.includes(api) === true;
  const providers = [...catalog].filter(([name, found]) => name !== own && releasesOf(found).some(has));
  const [name] =
    providers.find(([other]) => requires.some((required) => required.package === other)) ??
    providers.find(([, found]) => has(releasesOf(found)[0])) ??
    providers[0] ??
    [];
  return name;
}

/** What a release requires of others, each API with the package that has it. */
export function withProviders(release: Release, catalog: Catalog): CatalogRequirement[] {
  return release.requires.flatMap((required) => {
    const { api } = required;
    if (api === undefined) return required;
    return release.provides.includes(api) ? [] : { api, package: providerOf(api, release, catalog) };
  });
}
