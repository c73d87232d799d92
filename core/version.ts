import manifest from '../package.json' with { type: 'json' };

export const PROGRAM_VERSION: string = manifest.version;

/** Changes whenever the generator's code does. The build fills it in; unbundled code has none and must not cache. */
// oxlint-disable-next-line no-restricted-globals -- The bundler replaces the expression with a constant.
export const BUILD_ID: string | undefined = process.env.BINDATA_BUILD_ID;

export const LICENSES_FILE = 'THIRD-PARTY-LICENSES.txt';

export type Library = { readonly name: string; readonly version: string; readonly license?: string };

/** The libraries that the build has put into the program. */
// oxlint-disable-next-line no-restricted-globals -- The build replaces the expression with a constant.
export const BUNDLED_LIBRARIES = (process.env.BINDATA_LIBRARIES ?? []) as readonly Library[];
