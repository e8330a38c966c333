//! Every reason for a decline. After a change here, run `make declines`, which writes `docs/reference/declines.md`.
//!
//! A reason's id is its name in kebab case, so a name must never change once it has been released.

use super::declare::catalogue;

catalogue! {
    /// The [cost model](../internals/deciding.md#the-cost-model) explains these. Under `MAGICK_ACCEL=always` no call
    /// declines for these reasons. Each ends with the estimates, as "… (expected: … ms against … ms…)".
    "It would not pay" {
        NoSaving: NotWorthIt = "the host is about as fast for this job",
        JobTooSmall: NotWorthIt = "the job is too small to gain",
        SelfCheckTooCostly: NotWorthIt = "the call would save less than its self-check takes",
    }

    "The built-in device" {
        /// Without it, a Q8 HDRI host has only its resizes, convolutions and plain work accelerated.
        NeedsAvx2: Unsupported = "the built-in kernels for this need a processor with AVX2",
        /// The allocator failed.
        NoMemoryForBand: Unsupported = "there is no memory for a band",
        /// `ulimit -v` or `-d` is near.
        ProcessMemoryLimit: NoDevice = "the process's limit on memory leaves no room for the call",
        /// The cap is a container's or a service's.
        CgroupMemoryCap: NoDevice = "the control group's cap on memory leaves no room for the call",
        /// `MAGICK_ACCEL=off` or the like does this, and so can the program through `opencl.h`.
        SwitchedOff: NoDevice = "acceleration is switched off",
        /// As for `switched-off`.
        DevicesSwitchedOff: NoDevice = "every device is switched off",
        /// The host gets the whole call, with the inner calls that it makes for it.
        Skipped: NoDevice = "MAGICK_ACCEL_SKIP names this operation",
        /// The program is set-user-ID or set-group-ID, or has file capabilities.
        PrivilegedProgram: NoDevice = "the program is privileged, and a driver would trust its environment",
    }

    /// These follow `goes to the built-in device:`, which then does the call.
    "The [server](../guide/gpu.md#the-server)" {
        /// The server is starting its driver, or compiling. A later call will be served.
        ServerNotReady: NotWorthIt = "the server is getting ready for calls like this one",
        /// The server is overloaded.
        ServerBusy: NotWorthIt = "the server is busy for longer than the host would be",
        /// The server is overloaded.
        ServerQueueFull: NotWorthIt = "the server's queue is full",
        /// The server is overloaded.
        ServerConnectionsFull: NotWorthIt = "the server takes no more connections",
        /// This is a [limit](limits.md#the-server).
        ServerMemoryBudget: Unsupported = "the images are larger than the server's memory budget",
        /// This is a [limit](limits.md#the-server).
        PlansTooLarge: Unsupported = "the plans are too large to send to the server",
        /// `MAGICK_ACCEL_SERVER` names a server that this process cannot use.
        NoServer: NoDevice = "there is no server at {}: {}",
        /// As for `no-server`.
        ServerOfAnotherUser: NoDevice = "the server is another user's",
        /// As for `no-server`.
        ServerLacksDevice: NoDevice = "the server has no device of the kind asked for",
        /// As for `no-server`.
        ServerLacksGpu: NoDevice = "the server has no GPU",
        /// Someone else could have planted it.
        SocketUntrusted: NoDevice = "the socket or its folder is another user's, or others can write to it",
        /// The pixel API and `opencl.h` then have only the built-in device.
        DriverLeftToServer: NoDevice = "MAGICK_ACCEL_SERVER names a server, so this process loads no driver",
        /// The server was started before an upgrade.
        ServerOfAnotherBuild: NoDevice = "the server is of another build; `magick-accel stop` ends it",
        /// The server has died, or hangs.
        ServerConnectionEnded: DeviceFailed = "the connection to the server has ended",
        /// The server has died, or hangs.
        ServerTimeout: Abandoned = "the server did not answer within {}",
        /// The server has died, or hangs.
        ServerRecentTimeout: DeviceFailed = "the server did not answer a moment ago",
        /// This process was suspended in mid-call.
        ServerGaveUp: DeviceFailed = "the server has given up waiting for this process",
        /// The shared buffer for the pixels could not be made or mapped.
        NoSharedMemory: NoDevice = "there is no memory to share with the server: {}",
        /// This is a fault of ours, worth a report.
        ServerOutOfTurn: DeviceFailed = "the server answered out of turn",
        /// Only `status`, `stop` and `doctor` say this.
        ServerRefuses: DeviceFailed = "the server refuses to answer: it is another user's, or is overloaded",
    }

    "The [self-check](../internals/deciding.md#the-self-check)" {
        /// On a test image, our result differed from the host's, so this kind of call is left to the host.
        SelfCheckMismatch: Unsupported = "the self-check found other results for {}",
        /// As on aarch64. This usually ends the text of `self-check-mismatch`, though no image was compared.
        HostFuses: Unsupported = "the host fuses its arithmetic",
        /// As on aarch64. This ends the text of `self-check-mismatch`, though no image was compared.
        /// [Fast precision helps](../internals/deciding.md#fused-arithmetic).
        HostFusesInexactly: Unsupported = "the host fuses its arithmetic, so this would not be exact",
        /// Its compiler is not one that our kernels follow. This ends the text of `self-check-mismatch`.
        HostFusesOtherwise: Unsupported = "the host fuses its arithmetic otherwise than we do: {}",
        /// The check itself could not run. Another reason from this page follows. Usually the host is short
        /// of memory.
        SelfCheckImpossible: Unsupported = "the self-check cannot be made: {}",
        /// This ends the text of `self-check-impossible`.
        SelfCheckImageOnDisk: Unsupported = "its image is on disk",
        /// This is used only inside a check, and is not logged.
        SelfCheckTooSlow: Unsupported = "the host would take too long",
        /// This is used only inside a check, and is not logged.
        SelfCheckRunning: NoDevice = "the host is doing its side of a self-check",
    }

    /// Most of these follow `goes to the built-in device:`. `magick-accel doctor` gives remedies.
    "There is no OpenCL device to use" {
        /// [Devices](settings.md#devices) says which are used.
        NoGpu: NoDevice = "there is no GPU, and no OpenCL device has been named",
        /// [Devices](settings.md#devices) says which are used.
        SoftwareRenderer: NoDevice = "the device is a software renderer, which is slower than the host",
        NoOpenclLibrary: NoDevice = "no OpenCL library",
        NoOpenclDevice: NoDevice = "no OpenCL device",
        /// The system's error follows for each driver that does not load.
        DriverDoesNotLoad: NoDevice = "no OpenCL device; {}",
        NoDeviceOfKind: NoDevice = "no OpenCL device of the kind asked for",
        /// Single precision would miss the [promised precision](settings.md#precision).
        NeedsDoublePrecision: Unsupported = "this needs double precision, which the device lacks",
        /// `MAGICK_ACCEL_PRECISION=fast` lets it run, within a step.
        NeedsFastPrecision: Unsupported =
            "the device lacks double precision, and fast precision was not asked for",
        /// The driver hung on them within the last week.
        CompilingGivenUp: NoDevice =
            "compiling these kernels was given up on; `magick-accel warm` tries again",
        /// The compiler's words follow.
        KernelsDoNotCompile: Unsupported = "the kernels do not compile: {}",
        /// A driver does not survive `fork`, whether we started it or another library did.
        Forked: NoDevice = "the device was started before this process was forked",
        /// This is a `ulimit` on memory, files, threads, file size or CPU time.
        NoRoomForDriver: NoDevice = "the process's limit on {} leaves no room for the driver",
        /// PoCL would abort.
        PoclCacheUnusable: NoDevice = "PoCL's cache folder is full, or cannot be written",
        ProcessExiting: NoDevice = "the process is exiting",
    }

    /// [Safety](../internals/safety.md) says what happens next.
    "A device failed" {
        ["The driver"]
        /// This names an OpenCL function and its error.
        OpenclCallFailed: DeviceFailed = "{} failed with {} ({})",
        DriverTimeout: Abandoned = "the driver did not answer within {}",
        DeviceStoppedAnswering: NoDevice = "the device has stopped answering",
        DeviceLeftAlone: NoDevice = "the device has failed, and is left alone",
        DeviceMiscounted: DeviceFailed = "the device miscounted the pixels",
        WorkGroupsTooSmall: Unsupported = "the driver's work-groups are too small",
        RowTooSlow: Unsupported = "one row would keep the GPU busy for too long",

        ["The system"]
        NoThread: DeviceFailed = "cannot start a thread: {}",
        NoTransferThreads: DeviceFailed = "cannot start threads",
        NoRandomSeed: Unsupported = "the system has no random seed to give",
    }

    /// These are worth a report.
    "A fault of ours" {
        InternalError: DeviceFailed = "internal error: {}",
        DriverThreadGone: DeviceFailed = "a driver thread has gone",
        NulInBuildOptions: DeviceFailed = "a NUL in build options",
        NothingToWrap: DeviceFailed = "nothing to wrap",
        DeviceImageOnDirectPath: DeviceFailed = "a device image on the direct path",
        PlanLacksCounters: DeviceFailed = "this plan has no counters",
        CpuScheduleOnlyWorkers: DeviceFailed = "the CPU schedule has only workers",
        NoKernelsForLayout: Unsupported = "the built-in device has no kernels for this layout",
        ImageOnAnotherDevice: DeviceFailed = "the built-in device cannot reach another device's images",
        FloatRange: Unsupported = "float samples need a range of 65535",
        NeedsHook: Unsupported = "only a hook can do this",
    }

    "The [host](limits.md#systems)" {
        ["Its build"]
        HostVersion: Unsupported = "this version of ImageMagick is not supported",
        HostQuantumDepth: Unsupported = "only Q8 and Q16 hosts are supported",
        HostArchitecture: Unsupported = "only x86-64 and aarch64 hosts are supported",
        /// The process has loaded the same build twice.
        ImageOfAnotherHost: Unsupported = "the image looks like one of another host in this process",
        HostLacksSymbol: Unsupported = "the host has no {}",
        HostLacksFunction: Unsupported = "the host lacks a function that this needs",
        SeriesLacksFunction: Unsupported = "this series has no such function",
        HostHidesFilters: Unsupported = "the host hides its filters",
        ResampleFilterLayout: Unsupported = "the host's resampling filter has another layout",
        PixelCacheLayout: Unsupported = "the host's pixel cache has an unknown layout",

        ["Its limits"]
        HostTimeLimit: NotWorthIt = "the host's time limit has passed",
        HostMemoryLimit: Unsupported = "the result would not fit within the host's memory limit",
        HostWidthLimit: Unsupported = "the host's planes may be over its width limit",
        HostMayExceedLimits: Unsupported = "the host's own code may exceed its limits",
        NearHostLimits: Unsupported = "near the host's limits, its result might lie elsewhere than ours",
        NoTemporarySpace: Unsupported = "there is no temporary space for a second copy",

        ["Its policy"]
        PolicyShreds: Unsupported = "the policy asks for pixels to be shredded",
        PolicyMemoryRequest: Unsupported = "a copy would be over the policy's max-memory-request",

        ["A [pixel cache on disk](limits.md#large-photos)"]
        OnDiskOrEmpty: Unsupported = "the pixel cache is on disk, or empty",
        OnDiskNeedsWholeImage: Unsupported =
            "the pixel cache is on disk, and this operation needs the whole image at once",
        OnDiskNoRoomForBand: Unsupported =
            "the pixel cache is on disk, and the host's memory limit leaves no room for a band of it",
        OnDiskUndefined: Unsupported = "the pixel cache is on disk, where the host's result is undefined",

        ["Its progress monitor"]
        /// The call then fails, as the host's own would.
        Cancelled: Cancelled = "cancelled",

        ["Its failures"]
        HostOutOfMemory: Unsupported = "the host is out of memory",
        HostCannotMakeImage: Unsupported = "the host cannot make an image",
        HostCannotMakeKernel: Unsupported = "the host cannot make the kernel",
        HostCannotAllocatePixels: Unsupported = "the host cannot allocate the pixels",
        HostCannotProvidePixels: Unsupported = "the host cannot provide the pixels",
        HostCannotProvideBlack: Unsupported = "the host cannot provide the black channel",
        HostCannotStorePixels: Unsupported = "the host cannot store the pixels",
        HostFunctionFailed: Unsupported = "the host's function failed",
    }

    "The image" {
        ImageHasMask: Unsupported = "the image has a mask",
        ImageHasMaskOrMetaChannels: Unsupported = "the image has a mask or meta channels",
        ImageHasMetacontent: Unsupported = "the image has metacontent",
        RandomVirtualPixels: Unsupported = "the virtual pixel method is random",
        AlphaSwitchedOff: Unsupported = "the image's alpha is switched off",
        ChannelsOutOfDate: Unsupported = "the image's channels are out of date",
        ChannelsChanged: Unsupported = "the image's channels have changed",
        TooManyChannels: Unsupported = "too many channels",
    }

    "A [limit](limits.md)" {
        ["Memory"]
        NoMemoryForResult: Unsupported = "there is no memory for the result",
        BandOverDeviceMemory: Unsupported = "even one band needs more memory than the device has",
        ImageOverLargestBuffer: Unsupported = "the image is larger than the device's largest buffer",
        AreaOverLargestBuffer: Unsupported =
            "width times height is more than the device's largest buffer holds",

        ["Kernels"]
        KernelTooLarge: Unsupported = "the kernel is too large",
        KernelsTooLarge: Unsupported = "the kernels are too large",
        KernelListTooLong: Unsupported = "the kernel list is too long",
        KernelCountOutOfRange: Unsupported = "there are no kernels, or too many",
        TooManyKernelValues: Unsupported = "kernels have over {} values",
        TooManyKernels: Unsupported = "count is over {}",

        ["Parameters"]
        ParameterOverLimit: Unsupported = "{} is over {}",
        RadiusTooLarge: Unsupported = "the radius is too large",
        AngleTooLarge: Unsupported = "the angle is too large",
        OffsetTooLarge: Unsupported = "an offset is too large",
        FactorTooLarge: Unsupported = "a factor is too large",
        ThresholdTooLarge: Unsupported = "the threshold or the softness is too large",
        AttenuateTooLarge: Unsupported = "attenuate is over {}",
        KaiserBetaTooLarge: Unsupported = "the Kaiser window's beta is over {}",
        FilterSupportOutOfRange: Unsupported = "the filter's support or blur is not from 0 to {}",
        TooManyParameters: Unsupported = "there are over {} parameters",
        TooManyIterations: Unsupported = "there are too many iterations",
        ShiftTooLong: Unsupported = "the shift is too long",
        MarginTooWide: Unsupported = "the margin is too wide",

        ["Distortions"]
        TooManyDistortArguments: Unsupported = "the distortion has too many arguments",
        ResultTooFarOut: Unsupported = "the result lies too far out",
        DistortScaleOutOfRange: Unsupported = "distort:scale is out of range",
        DistortFilterOutOfRange: Unsupported = "the filter's support or its weights are out of range",
        TooManyTaps: Unsupported = "a pixel may have too many taps",

        ["Sizes"]
        TooManyWeights: Unsupported = "a side needs over {} weights",
        TooManyPixels: Unsupported = "the image has over {} pixels",
    }

    /// An operation goes by its name in the log. "Has no kernel" means that magick-accel does not implement
    /// that variant. "Tried next" means that the host splits the call into inner calls, each of which may
    /// still be accelerated. "Undefined" means that the host's own result is not repeatable, as when it reads
    /// unset memory.
    "One [operation](operations.md)" {
        ["`convolve` and the other convolutions"]
        MethodNotConvolution: Unsupported = "the method is neither Convolve nor Correlate",
        ConvolveIterates: Unsupported = "there is more than one iteration",
        MorphologyComposeSet: Unsupported = "morphology:compose is set",
        SettingMalformed: Unsupported = "{} is malformed",
        HostPrintsKernel: Unsupported = "the host is asked to print the kernel",
        KernelInfinite: Invalid = "the kernel has an infinite entry",
        KernelColumnHasNan: Unsupported = "ImageMagick 6 drops taps after a NaN in a one-column kernel",
        KernelSumZero: Unsupported = "this release divides by the kernel's sum, which is zero",

        ["`gaussian-blur`"]
        GaussianRadiusUndefined: Unsupported = "ImageMagick 6's result is undefined for this radius",

        ["`rotational-blur`"]
        SmallAngleUndefined: Unsupported = "ImageMagick's result is undefined for this small negative angle",

        ["`local-contrast`"]
        WideRadiusUndefined: Unsupported =
            "ImageMagick's result is undefined for a radius past the image's width",
        RoundingUnknown: Unsupported = "this release's rounding is not known",

        ["`wavelet-denoise`"]
        SmallImageUndefined: Unsupported = "the host's result is undefined for an image this small",

        ["`enhance`"]
        SmallerThanWindow: Unsupported = "ImageMagick 6 refuses an image that is smaller than the window",

        ["`resize`, `sample`, `scale`"]
        SizeUnchanged: NotWorthIt = "the size is unchanged",

        ["`resize`"]
        FilterUnknown: Unsupported = "the filter is unknown",
        HostPrintsFilter: Unsupported = "the host is asked to print the filter",
        FilterWeightsOverflow: Unsupported = "the filter's weights overflow",
        PixelUnwritten: Unsupported = "the host leaves a pixel unwritten at this ratio",
        GainMapRecordDiffers: Unsupported = "the image has a gain map, whose record differs between releases",

        ["`sample`, `scale`"]
        OffsetOutsideImage: Unsupported = "the offset leads outside the image",

        ["`resize`, for `-thumbnail`"]
        ThumbnailOtherStages: Unsupported = "this release has stages of its own, which are tried next",
        ThumbnailRounding: Unsupported = "the stages depend on how this build rounds",
        ThumbnailGainMap: Unsupported =
            "each stage has to note itself for the gain map, so they are tried next",
        ThumbnailKeepsPalette: Unsupported = "the thumbnail keeps its palette, so its stages are tried next",

        ["`blur`, for `-shadow`"]
        ShadowComposeSet: Unsupported =
            "a compose setting is set, so the shadow's inner calls are tried next",
        ShadowSomeChannels: Unsupported =
            "some channels are not selected, so the shadow's inner calls are tried next",
        ShadowKeepsBlack: Unsupported =
            "this release keeps the image's black, so the shadow's inner calls are tried next",

        ["`auto-orient` and the other turns and mirrors"]
        ImageUnchanged: NotWorthIt = "the image stays as it is",

        ["`crop`, `trim`, and the turns and mirrors"]
        GainMapNeedsHost: Unsupported = "the image has a gain map, whose record only the host can extend",

        ["`crop`, `trim`, `append`"]
        AreaMissesImage: Unsupported = "the area misses the image",

        ["`crop`, `trim`"]
        TrimSettingDefined: Unsupported = "a trim: setting is defined",
        ClipPath: Unsupported = "the image may have a clip path, which only the host can move",
        TrimCorners: Unsupported = "the corners leave nothing to keep, or disagree on the bottom margin",

        ["`coalesce`, `optimize-frames`, `optimize-transparency`"]
        FramesMonitored: Unsupported = "a progress monitor expects to hear of each frame",

        ["`coalesce`, `optimize-transparency`"]
        FrameMissesCanvas: Unsupported = "a frame lies wholly to one side of the canvas",

        ["`coalesce`"]
        FrameHasOwnBlending: Unsupported = "a frame has WebP's setting for how it blends",

        ["`optimize-frames`"]
        FramesNotCoalesced: Unsupported = "the frames do not all fill one page",
        FramesClearedOnDisk: Unsupported = "the host would try disposals out on disk, where it skips a row of what it clears",
        FramesBlackMisread: Unsupported = "ImageMagick 6 compares CMYK frames by the black of other pixels",

        ["`append`, `optimize-frames`"]
        ColourspacesDiffer: Unsupported = "the images have different colourspaces",

        ["`append`"]
        AppendChangesKind: Unsupported = "the host would change the images' kind",

        ["`depth`"]
        DitherDefined: Unsupported = "a dither is defined",
        NoChannelSelected: Unsupported = "no channel is selected",

        ["`distort`, `rotate`, `deskew`"]
        DistortionLacksKernel: Unsupported = "the distortion {} has no kernel",
        InterpolationLacksKernel: Unsupported = "the interpolation has no kernel",
        HostPrintsDistortion: Unsupported = "the host is asked to print the distortion",
        ViewportMalformed: Unsupported = "distort:viewport is malformed",
        ControlPointsDegenerate: Unsupported = "the control points do not determine a map",
        DistortUndefined: Unsupported =
            "the host's result is undefined for some pixels, or takes up an opacity that is not in use",
        CheckeredPlane: Unsupported = "a pixel may cover the whole checkered plane",
        UnusedOpacity: Unsupported = "the host would take up an opacity that is not in use, in some pixels",
        HorizonWithoutAlpha: Unsupported = "without alpha, the host's horizon depends on earlier pixels",
        HorizonColourUnknown: Unsupported = "the horizon's matte colour is not known exactly",
        DistortResizes: Unsupported = "the host resizes this in several inner calls, which are tried next",
        HostCropsResult: Unsupported = "the host crops the result, so its inner calls are tried next",

        ["`morphology`"]
        MethodLacksKernel: Unsupported = "the method {} has no kernel",
        NoIterations: Unsupported = "there are no iterations",
        ComposeSettingSet: Unsupported = "a compose setting is set",
        NanForgetsTaps: Unsupported =
            "a sample is not a number, which makes this release forget its earlier taps",

        ["`adaptive-threshold`"]
        WindowEmpty: NotWorthIt = "the window is empty",
        BlackSummedOtherwise: Unsupported = "ImageMagick 6 does not sum black as it does the other inks",

        ["`selective-blur`"]
        ReadsPastWeights: Unsupported = "ImageMagick 6 reads past its weights for opacity and for black",

        ["`bilateral-blur`"]
        ReadsPastEvenWindow: Unsupported = "this release reads past a window of even size",
        WhiteBesideBlack: Unsupported = "this release has no weight for white beside black",

        ["`noise`"]
        SeedSet: Unsupported = "a seed is set, and only the host can repeat its own noise",

        ["`equalize`"]
        PaletteUndefined: Unsupported =
            "the host's result is undefined for a palette that is gray or has alpha",

        ["`contrast-stretch`, `normalize`"]
        BlackPointOverflows: Unsupported =
            "the black point is past the last pixel, which overflows on this host",

        ["`function`, `brightness-contrast`"]
        FunctionWidthZero: Unsupported = "the width is zero, and this release may divide by it",

        ["`modulate`"]
        ModulateModel: Unsupported = "the model is not HSL, HSB or HSV",

        ["`modulate`, `colorspace`"]
        IlluminantSet: Unsupported = "color:illuminant is set",

        ["`colorspace`"]
        ColourspaceLacksKernel: Unsupported = "the colourspace {} has no kernel",

        ["`profile`"]
        ColoursNearlyAllDistinct: Unsupported = "nearly every pixel has a colour of its own",
        TooManyColours: NotWorthIt = "the image has so many colours that the host is as fast",
        ColoursOverMemoryLimit: Unsupported =
            "the distinct colours would not fit within the host's memory limit",
        /// This is about an ICC profile.
        IccProfileIsCmyk: Unsupported = "the profile is CMYK but the image is not, so its black is unset",
        /// This is about an ICC profile.
        IccProfileWarning: Unsupported = "the host has a warning about a profile",

        ["`level` and the other operations with a table"]
        PaletteUnfitForTable: Unsupported =
            "the palette is too long for a table, or shares its index with black",

        ["`auto-level`"]
        NothingToStretch: NotWorthIt = "there is nothing to stretch",
        ImageHasNan: Unsupported = "the image has a NaN",
        ImageNotFinite: Unsupported = "the image has a NaN or an infinity",
        PaletteStretchedInTurn: Unsupported =
            "a palette's channels are stretched in turn; each level is tried next",

        ["`gamma`"]
        GammaOne: NotWorthIt = "a gamma of 1 changes nothing",
        GammaZero: Unsupported = "a gamma of 0 has another formula for black",

        ["`sigmoidal-contrast`"]
        NoContrast: NotWorthIt = "no contrast changes nothing",
        FlatCurveUndefined: Unsupported = "the curve is flat, which leaves the host's result undefined",

        ["`evaluate`"]
        OperatorRandomOrUnknown: Unsupported = "the operator is random, or unknown",
        ValueUndefined: Unsupported = "the host's result is undefined for this value",

        ["`evaluate-sequence`"]
        SequenceOperator: Unsupported = "the operator {} is left to the host",
        FramesDiffer: Unsupported = "the frames differ in size or in their channels",
        UnselectedUndefined: Unsupported = "the host leaves the channels that are not selected undefined",
        MedianBlackUndefined: Unsupported = "ImageMagick 6 leaves the black of a median undefined",

        ["`colorize`"]
        PercentageOverflows: Unsupported = "a percentage is not from 0 to 100, which overflows on this host",

        ["`clut`"]
        OpacityFromIntensity: Unsupported = "the host takes the new opacity from each pixel's intensity",
        OpacityHasFractions: Unsupported = "the opacity has fractions, which no table covers",

        ["`hald-clut`"]
        HaldNotBilinear: Unsupported = "the interpolation is not bilinear",
        HaldCmyk: Unsupported = "a Hald table cannot map CMYK",
        /// Releases of 7 before 7.1.1 write all three colours to the one gray sample.
        HaldColoursOnGray: Unsupported = "this release maps a gray image through a colour table, and keeps it gray",
        HaldTableChanges: Unsupported = "the host changes the table while it reads it",
        HaldTableNotFinite: Unsupported = "the table has a NaN or an infinity",
        SomePixelsUndefined: Unsupported = "the host's result is undefined for some pixels",

        ["`composite`, `hald-clut`"]
        SourceOfAnotherHost: Unsupported = "the source belongs to another host",

        ["`composite`, `morphology`"]
        GrayCanvasBecomesSrgb: Unsupported = "this release turns a gray canvas into sRGB",

        ["`composite`"]
        OperatorLacksKernel: Unsupported = "the operator {} has no kernel",
        ChangeMaskOfSomeChannels: Unsupported = "ChangeMask is limited to some channels",
        ChangesOutsideSource: Unsupported = "the operator also changes the canvas outside the source",
        ComposeSyncOff: Unsupported = "compose:sync is off, or the channels lack Sync",
        SourceMissesCanvas: Unsupported = "the source misses the canvas",
        SourceBlackUndefined: Unsupported = "the host leaves the source's black undefined on a CMYK canvas",
        DissolveIsRandom: Unsupported = "this release's Dissolve picks samples at random",
        DivideFormula: Unsupported = "this release's Divide has a formula that we lack",

        ["`compare`, `distortion`"]
        ComparedImagesUnlike: Unsupported = "the two images differ in size, or in their channels",
        MetricLacksFormula: Unsupported = "we lack this release's formula for the metric {}",
        /// Releases differ on what they report then.
        DistortionTiny: Unsupported = "the mean squared error is next to zero",
        /// The image is CMYK or changes its colourspace, only some channels are selected, or `-compose` is not Over.
        /// The distortion is tried next.
        HighlightsUnusual: Unsupported = "the differences are not simply laid over a gray or RGB image",
        ColourUnknown: Unsupported = "the host does not know a colour's name",

        ["`gradient`"]
        GradientUnusual: Unsupported = "the gradient repeats, has more than two stops, or is drawn on a palette",
        /// It is `gradient:bounding-box`, or is not a plain list of numbers.
        GradientSetting: Unsupported = "only the host can follow the setting {}",
        GradientMixesInks: Unsupported = "only one of the gradient's colours is CMYK",
    }

    /// ImageMagick then reads or writes the file itself, with its own warnings.
    "[JPEG](operations.md#jpeg)" {
        /// libjpeg may warn of this, or pass over it.
        JpegDamaged: Unsupported = "the file's data is damaged, has spare bytes, or ends early",
        /// It may be a comment or a profile, which only the host can read.
        JpegMarkerAfterData: Unsupported = "a marker other than the end of the image follows the file's data",
        /// Such a file is arithmetic-coded or lossless, has more than 8 bits or two components, or lists its components
        /// in an unusual order.
        JpegCoding: Unsupported = "the file is not an ordinary baseline or progressive one",
        /// No 8-bit image should have one. libjpeg then fails, or writes a damaged file.
        JpegCoefficient: Unsupported = "a coefficient is too large for the file's tables",
        JpegColours: Unsupported = "jpeg:colors has libjpeg choose a palette",
        /// This is `jpeg:restart-interval`.
        JpegRestarts: Unsupported = "the file is to have restart markers",
        /// This is IJG's own libjpeg or jpegli, for example. mozjpeg only has its writing declined.
        JpegLibrary: Unsupported = "the host's JPEG library is not libjpeg-turbo",
        /// The `stream` command is such a program.
        JpegStream: Unsupported = "the program takes the image as a stream",
        /// A release before 6.9.10 may do this.
        JpegImageNotReady: Unsupported = "the host's image does not fit the file yet",
        /// It is gzipped, for example, and so could not be read again if we had to decline half way.
        JpegNotSeekable: Unsupported = "the file cannot be read twice",
        /// Usually it is out of memory.
        LibjpegFailed: Unsupported = "libjpeg has failed, with its message number {}",
    }

    /// ImageMagick then reads or writes the file itself, with its own warnings.
    "[PNG](operations.md#png)" {
        /// libpng may warn of this, or pass over it.
        PngDamaged: Unsupported = "the file's rows are damaged, have spare bytes, or end early",
        /// An image inside an MNG may have a method of filtering that no PNG has.
        PngHeader: Unsupported = "the file does not begin with the header of an ordinary PNG",
        PngTooWide: Unsupported = "a row has more than 1 MiB",
        PngSmallWindow: Unsupported = "the file's data is compressed with a window that is smaller than usual",
        /// This is `png:swap-bytes`.
        PngTransformed: Unsupported = "libpng is to change the rows as it reads them",
        /// It is gzipped, for example.
        PngNotSeekable: Unsupported = "the file's data cannot be read twice",
        /// A progress monitor has asked it to, or it has met an error.
        PngCutShort: Unsupported = "the coder has stopped before the last row",
        /// The program has called `fork` from inside the coder.
        PngThreadLost: Unsupported = "the thread that was working on the rows is gone",
        /// This and the next two decline a call only if it has no filters to choose either.
        PngLevel: Unsupported = "zlib is to use a level under 4, or fixed codes",
        /// It is zlib-ng, for example.
        PngZlib: Unsupported = "the host's deflate is not zlib's own",
        PngMonitored: Unsupported = "a progress monitor could stop the coder half way",
    }

    "[Fewer colours](operations.md#palettes)" {
        /// A list that shares a palette has alpha in some images but not in its last, for example.
        QuantizeUndefined: Unsupported = "the host would read memory that it has not set, or would never finish",
        QuantizePaletteTooLarge: Unsupported = "the palette has, or may have, more colours than a colormap holds",
        /// This takes `-quantize` with a space other than gray.
        QuantizeGrayAlpha: Unsupported = "the host would overwrite the alpha of this gray image, in no fixed order",
        QuantizeTooWide: Unsupported = "there is no dither, and a row has more than 262,144 pixels",
        QuantizeWideGamut: Unsupported = "releases differ on whether this colourspace counts as RGB",
        QuantizeAmount: Unsupported = "dither:diffusion-amount is not a number between -1000 and 1000",
        PosterizeLevels: Unsupported = "the number of levels is 0, or over 65536",
    }

    /// In a list of kernels, `kernels[…]: ` comes before a reason, and names the kernel at fault.
    "The pixel API" {
        UnknownOptionField: Unsupported = "options sets a field that this version lacks",
        NeedsAllChannels: Unsupported = "options.channels leaves a channel out, which this operation cannot",
        NeedsAlphaWeighting: Unsupported =
            "options.flags turns alpha weighting off, which this operation cannot",
    }

    "A wrong argument" {
        /// All messages about a wrong argument share this id, such as "sigma is not a finite number".
        InvalidArgument: Invalid = "{}",
    }
}
