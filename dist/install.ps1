# Installs a playtestr release on Windows, after verifying its checksum.
param(
    [string]$Version = '@VERSION@',
    [string]$Dir = "$env:LOCALAPPDATA\Programs\playtestr",
    [string]$Repository = '@REPOSITORY@',
    [string]$ReleaseUrl = $env:PLAYTESTR_RELEASE_URL
)

# Piped to iex, a script shares the caller's scope, so its settings need one of their own.
& {
    $ErrorActionPreference = 'Stop'
    Set-StrictMode -Version 3
    Add-Type -AssemblyName System.Net.Http, System.IO.Compression, System.IO.Compression.FileSystem

    function Receive-Asset([string]$Url, [int]$MaxBytes) {
        $client = [System.Net.Http.HttpClient]::new()
        $seconds = if ($env:PLAYTESTR_DOWNLOAD_TIMEOUT) { [int]$env:PLAYTESTR_DOWNLOAD_TIMEOUT } else { 120 }
        $client.Timeout = [TimeSpan]::FromSeconds($seconds)
        $client.MaxResponseContentBufferSize = $MaxBytes
        try {
            $response = $client.GetAsync($Url).GetAwaiter().GetResult().EnsureSuccessStatusCode()
            if ($Url.StartsWith('https:') -and $response.RequestMessage.RequestUri.Scheme -ne 'https') {
                throw 'it was redirected to plain HTTP'
            }
            , $response.Content.ReadAsByteArrayAsync().GetAwaiter().GetResult()
        } catch {
            $cause = if ($_.Exception.InnerException) { $_.Exception.InnerException } else { $_.Exception }
            throw "cannot download $($Url.Split('/')[-1]) within $seconds s and $MaxBytes bytes: $($cause.Message)"
        } finally {
            $client.Dispose()
        }
    }

    function Get-ReportedVersion([string]$Binary) {
        $start = [System.Diagnostics.ProcessStartInfo]::new($Binary, '--version')
        $start.UseShellExecute = $false
        $start.RedirectStandardOutput = $true
        $process = [System.Diagnostics.Process]::Start($start)
        try {
            if (-not $process.WaitForExit(20000)) { $process.Kill(); throw 'the new binary did not answer --version' }
            "$($process.StandardOutput.ReadLine())"
        } finally {
            $process.Dispose()
        }
    }

    $staged = $null
    try {
        $Version = $Version -replace '^v'
        if ($Version -notmatch '^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?\z') { throw 'give an exact version, such as -Version 1.2.3' }
        if (-not $ReleaseUrl) {
            if ($Repository -notmatch '^[\w.-]+/[\w.-]+\z') { throw 'give -Repository OWNER/NAME' }
            $ReleaseUrl = "https://github.com/$Repository/releases/download"
        }
        if ($ReleaseUrl -cnotmatch '^(https://|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(/|\z))') {
            throw 'the release URL must use HTTPS, or HTTP on loopback'
        }
        # A 32-bit PowerShell finds the machine's own architecture in the first of these.
        $arch = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { $env:PROCESSOR_ARCHITECTURE }
        if ($env:OS -ne 'Windows_NT' -or $arch -notin 'AMD64', 'ARM64') {
            throw "unsupported platform $env:OS/$arch; use install.sh, or build playtestr with cargo install"
        }
        $folder = "playtestr_${Version}_windows_amd64"
        $base = "$($ReleaseUrl.TrimEnd('/'))/v$Version"

        $checksums = [System.Text.Encoding]::UTF8.GetString((Receive-Asset "$base/checksums-v$Version.txt" 64KB))
        $lines = [regex]::Matches($checksums, "(?m)^(\S+) [ *]$([regex]::Escape("$folder.zip"))\r?$")
        if ($lines.Count -ne 1) { throw "the checksum file must have exactly one line for $folder.zip" }
        $expected = $lines[0].Groups[1].Value
        $archive = [System.IO.MemoryStream]::new((Receive-Asset "$base/$folder.zip" 64MB))
        $actual = (Get-FileHash -InputStream $archive -Algorithm SHA256).Hash
        if ($actual -ne $expected) { throw "checksum mismatch for $folder.zip: expected $expected, got $actual" }

        # Only the binary is unpacked, and to a name of our choosing.
        try { $entry = [System.IO.Compression.ZipArchive]::new($archive).GetEntry("$folder/playtestr.exe") } catch { $entry = $null }
        if (-not $entry -or $entry.Length -gt 128MB) { throw "cannot unpack $folder.zip" }
        $Dir = [System.IO.Directory]::CreateDirectory($ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Dir)).FullName
        $staged = Join-Path $Dir "playtestr-$([guid]::NewGuid()).exe"
        [System.IO.Compression.ZipFileExtensions]::ExtractToFile($entry, $staged)
        $reported = Get-ReportedVersion $staged
        if ($reported -cne "playtestr v$Version") { throw "the binary in $folder.zip has the wrong version: `"$reported`"" }
        $installed = Join-Path $Dir 'playtestr.exe'
        Move-Item -LiteralPath $staged -Destination $installed -Force

        Write-Output "Installed playtestr v$Version as $installed"
        if ("$env:PATH".Split(';') -notcontains $Dir) { Write-Output "Add $Dir to your PATH." }
    } catch {
        [Console]::Error.WriteLine("error: $($_.Exception.Message)")
        throw 'Nothing was installed.'
    } finally {
        if ($staged -and (Test-Path -LiteralPath $staged)) { Remove-Item -LiteralPath $staged }
    }
}
