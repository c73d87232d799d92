import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { build, type BuildOptions, type Metafile } from 'esbuild';
import { LICENSES_FILE, type Library } from '../core/version.ts';
import { joinChunks, onFirstUse, PROGRAM_URL } from './chunks.ts';
import { asAscii, QUICK_START_UP, SELDOM_USED } from './start-up.ts';

const REQUIRE = `import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);`;

/** Stands in the bundle until it is known which libraries went into it. */
const LIBRARIES = 'BINDATA_LIBRARIES_GO_HERE';

/** Caches are keyed by this, so a changed program never reads what another one wrote. */
function buildId(): string {
  const hash = createHash('sha256').update(readFileSync('package-lock.json'));
  for (const folder of ['core', 'io', 'config', 'oci', 'generator', 'report', 'schemas', 'templates']) {
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    for (const file of files.map((entry) => `${entry.parentPath}/${entry.name}`).toSorted()) {
      hash.update(readFileSync(file));
    }
  }
  return hash.digest('hex').slice(0, 16);
}

const options = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  loader: { '.hbs': 'text' },
  define: { 'process.env.BINDATA_BUILD_ID': JSON.stringify(buildId()), 'process.env.BINDATA_LIBRARIES': LIBRARIES },
  plugins: QUICK_START_UP,
  metafile: true,
  write: false,
} as const satisfies BuildOptions;

function write(outfile: string, code: string): void {
  writeFileSync(`${outfile}.new`, asAscii(code), { mode: 0o755 });
  renameSync(`${outfile}.new`, outfile);
}

const withLibraries = (code: string, metafile: Metafile): string =>
  code.replace(LIBRARIES, () => librariesIn(metafile));

async function buildProgram(): Promise<void> {
  const { entryPoints, plugin } = onFirstUse(SELDOM_USED);
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: { main: 'cli/main.ts', ...entryPoints },
    plugins: [plugin, ...options.plugins],
    outdir: 'out',
    splitting: true,
    define: { ...options.define, 'import.meta.url': PROGRAM_URL },
  });
  const chunks = outputFiles.map(({ path, text }) => ({ path, text: withLibraries(text, metafile) }));
  write('out/bindata.js', `#!/usr/bin/env node\n${REQUIRE}\n${joinChunks(chunks, 'main.js')}`);
  writeFileSync(`out/${LICENSES_FILE}`, licensesOf(metafile));
}

async function buildApi(): Promise<void> {
  const { outputFiles, metafile } = await build({ ...options, entryPoints: ['api.ts'], banner: { js: REQUIRE } });
  write('out/api.js', withLibraries(outputFiles.map(({ text }) => text).join(''), metafile));
}

function packageFolders({ inputs }: Metafile): string[] {
  const folders = Object.keys(inputs).flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []);
  return [...new Set(folders)].toSorted();
}

function librariesIn(metafile: Metafile): string {
  const libraries = packageFolders(metafile).map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')) as Library;
    return JSON.stringify({ name, version, license });
  });
  return `[${[...new Set(libraries)].join()}]`;
}

function licensesOf(metafile: Metafile): string {
  return packageFolders(metafile)
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((file) => /^licen[cs]e/i.test(file))
        .map((file) => `${folder.replace(/^.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`),
    )
    .join('\n---\n\n');
}

mkdirSync('out', { recursive: true });
await Promise.all([buildProgram(), buildApi()]);
if (process.argv.includes('--types')) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.api.json'], { stdio: 'inherit' });
}
