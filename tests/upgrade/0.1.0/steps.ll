; ModuleID = 'steps.c'
source_filename = "steps.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@perfcast.module = internal global { ptr, ptr, ptr, i64, i32, i32 } { ptr null, ptr @perfcast.sites, ptr @perfcast.strings, i64 -877419780507327874, i32 7, i32 219 }, no_sanitize_address, no_sanitize_hwaddress
@perfcast.slots = internal thread_local global ptr null, no_sanitize_address, no_sanitize_hwaddress
@perfcast.places = internal global { ptr, ptr, i32, i32, i32 } { ptr @perfcast.nodes, ptr @perfcast.strings.1, i32 3, i32 51, i32 0 }, no_sanitize_address, no_sanitize_hwaddress
@perfcast.stack = internal thread_local global ptr null, no_sanitize_address, no_sanitize_hwaddress
@perfcast.spare = internal global [2048 x i64] zeroinitializer, no_sanitize_address, no_sanitize_hwaddress, align 128
@perfcast.threads = internal global i32 0, no_sanitize_address, no_sanitize_hwaddress
@perfcast.sites = internal constant [7 x { i32, i32, i32, i8, i8 }] [{ i32, i32, i32, i8, i8 } { i32 8, i32 0, i32 5, i8 0, i8 0 }, { i32, i32, i32, i8, i8 } { i32 26, i32 0, i32 6, i8 0, i8 0 }, { i32, i32, i32, i8, i8 } { i32 45, i32 0, i32 7, i8 1, i8 0 }, { i32, i32, i32, i8, i8 } { i32 74, i32 0, i32 7, i8 1, i8 1 }, { i32, i32, i32, i8, i8 } { i32 111, i32 0, i32 7, i8 0, i8 1 }, { i32, i32, i32, i8, i8 } { i32 146, i32 0, i32 7, i8 0, i8 2 }, { i32, i32, i32, i8, i8 } { i32 183, i32 0, i32 7, i8 0, i8 3 }], no_sanitize_address, no_sanitize_hwaddress
@perfcast.strings = internal constant [219 x i8] c"steps.c\00steps.c:main:argc\00steps.c:main:steps\00steps.c:main:for(step<steps)\00steps.c:main:for(step<steps).entries\00steps.c:main:for(step<steps).trips\00steps.c:main:for(step<steps).cursor1\00steps.c:main:for(step<steps).bound1\00", no_sanitize_address, no_sanitize_hwaddress
@perfcast.spare_stack = internal thread_local global [4 x i32] zeroinitializer, no_sanitize_address, no_sanitize_hwaddress
@perfcast.nodes = internal constant [12 x i32] [i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 14, i32 5, i32 1, i32 22, i32 14, i32 7], no_sanitize_address, no_sanitize_hwaddress
@perfcast.strings.1 = internal constant [51 x i8] c"\00steps.c:main\00steps.c\00steps.c:main:for(step<steps)\00", no_sanitize_address, no_sanitize_hwaddress
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 100, ptr @perfcast.register, ptr null }, { i32, ptr, ptr } { i32 100, ptr @perfcast.register.2, ptr null }]

; Function Attrs: nounwind memory(readwrite) uwtable
define dso_local noundef i32 @main(i32 noundef %argc, ptr nocapture noundef readonly %argv) local_unnamed_addr #0 !dbg !8 {
entry:
  %0 = tail call align 8 ptr @llvm.threadlocal.address.p0(ptr @perfcast.stack)
  %1 = load ptr, ptr %0, align 8, !nosanitize !10
  %2 = icmp eq ptr %1, null
  br i1 %2, label %3, label %5, !prof !11

3:                                                ; preds = %entry
  %4 = tail call preserve_mostcc ptr @perfcast.attach_stack()
  br label %5

5:                                                ; preds = %entry, %3
  %6 = phi ptr [ %1, %entry ], [ %4, %3 ]
  %7 = load i32, ptr %6, align 4, !nosanitize !10
  %8 = add i32 %7, 1
  %9 = getelementptr inbounds i8, ptr %6, i64 4
  %10 = load i32, ptr %9, align 4, !nosanitize !10
  %11 = tail call i32 @llvm.umin.i32(i32 %7, i32 %10)
  %12 = zext i32 %11 to i64
  %13 = getelementptr inbounds i8, ptr %6, i64 8
  %14 = getelementptr inbounds i64, ptr %13, i64 %12
  %15 = load i32, ptr getelementptr inbounds (i8, ptr @perfcast.places, i64 24), align 8, !nosanitize !10
  store volatile i32 %15, ptr %14, align 4, !nosanitize !10
  %16 = getelementptr inbounds i8, ptr %14, i64 4
  store volatile i32 1, ptr %16, align 4, !nosanitize !10
  store volatile i32 %8, ptr %6, align 4, !nosanitize !10
  %17 = tail call align 8 ptr @llvm.threadlocal.address.p0(ptr @perfcast.slots)
  %18 = load ptr, ptr %17, align 8, !nosanitize !10
  %19 = icmp eq ptr %18, null
  br i1 %19, label %20, label %22, !prof !11

20:                                               ; preds = %5
  %21 = tail call preserve_mostcc ptr @perfcast.attach()
  br label %22

22:                                               ; preds = %5, %20
  %23 = phi ptr [ %18, %5 ], [ %21, %20 ]
  %24 = sitofp i32 %argc to double
  store double %24, ptr %23, align 8, !nosanitize !10
  %25 = sext i32 %argc to i64, !dbg !12
  %26 = getelementptr ptr, ptr %argv, i64 %25, !dbg !12
  %arrayidx = getelementptr i8, ptr %26, i64 -8, !dbg !12
  %27 = load ptr, ptr %arrayidx, align 8, !dbg !12, !tbaa !13
  %call = tail call i32 @atoi(ptr nocapture noundef %27), !dbg !17
  %call.fr = freeze i32 %call, !dbg !18
  %28 = sitofp i32 %call.fr to double, !dbg !19
  %29 = getelementptr inbounds i8, ptr %23, i64 8, !dbg !19
  store double %28, ptr %29, align 8, !dbg !19, !nosanitize !10
  %cmp3 = icmp sgt i32 %call.fr, 0, !dbg !20
  br i1 %cmp3, label %for.body.preheader, label %for.cond.cleanup, !dbg !18

for.body.preheader:                               ; preds = %22
  %30 = getelementptr inbounds i8, ptr %23, i64 24, !dbg !18
  %31 = load i64, ptr %30, align 8, !dbg !18, !nosanitize !10
  %32 = add i64 %31, 1, !dbg !18
  store i64 %32, ptr %30, align 8, !dbg !18, !nosanitize !10
  %33 = getelementptr inbounds i8, ptr %23, i64 32, !dbg !18
  %34 = uitofp i32 %call.fr to double, !dbg !18
  store double %34, ptr %33, align 8, !dbg !18, !nosanitize !10
  %35 = getelementptr inbounds i8, ptr %23, i64 48, !dbg !18
  %36 = sitofp i32 %call.fr to double, !dbg !18
  store double %36, ptr %35, align 8, !dbg !18, !nosanitize !10
  %37 = getelementptr inbounds i8, ptr %14, i64 4, !dbg !18
  store volatile i32 2, ptr %37, align 4, !dbg !18, !nosanitize !10
  %38 = getelementptr inbounds i8, ptr %23, i64 16
  %39 = getelementptr inbounds i8, ptr %23, i64 40
  br label %for.body, !dbg !18

for.cond.cleanup.loopexit:                        ; preds = %47
  %40 = getelementptr inbounds i8, ptr %14, i64 4, !dbg !21
  store volatile i32 1, ptr %40, align 4, !dbg !21, !nosanitize !10
  %41 = getelementptr inbounds i8, ptr %23, i64 32, !dbg !21
  store double 0.000000e+00, ptr %41, align 8, !dbg !21, !nosanitize !10
  br label %for.cond.cleanup, !dbg !21

for.cond.cleanup:                                 ; preds = %for.cond.cleanup.loopexit, %22
  store volatile i32 %7, ptr %6, align 4, !dbg !21, !nosanitize !10
  ret i32 0, !dbg !21

for.body:                                         ; preds = %for.body.preheader, %47
  %step.04 = phi i32 [ %inc, %47 ], [ 0, %for.body.preheader ]
  %42 = load i64, ptr %38, align 8, !dbg !22, !nosanitize !10
  %43 = add i64 %42, 1, !dbg !22
  store i64 %43, ptr %38, align 8, !dbg !22, !nosanitize !10
  %44 = and i64 %43, %42, !dbg !22
  %45 = icmp eq i64 %44, 0, !dbg !22
  br i1 %45, label %46, label %47, !dbg !22, !prof !11

46:                                               ; preds = %for.body
  tail call preserve_mostcc void @perfcast.tick(i32 2, ptr nonnull %23), !dbg !22
  br label %47, !dbg !22

47:                                               ; preds = %for.body, %46
  %call1 = tail call i32 @usleep(i32 noundef 10000) #7, !dbg !22
  %inc = add nuw nsw i32 %step.04, 1, !dbg !23
  %48 = uitofp nneg i32 %inc to double, !dbg !20
  store double %48, ptr %39, align 8, !dbg !20, !nosanitize !10
  %exitcond.not = icmp eq i32 %inc, %call.fr, !dbg !20
  br i1 %exitcond.not, label %for.cond.cleanup.loopexit, label %for.body, !dbg !18, !llvm.loop !24
}

; Function Attrs: mustprogress nofree nounwind willreturn memory(read)
declare i32 @atoi(ptr nocapture noundef) local_unnamed_addr #1

declare i32 @usleep(i32 noundef) local_unnamed_addr #2

; Function Attrs: cold disable_sanitizer_instrumentation noinline nounwind willreturn uwtable
define internal preserve_mostcc ptr @perfcast.attach() #3 {
  %.not = icmp eq ptr @perfcast_attach_v1, null
  br i1 %.not, label %3, label %1

1:                                                ; preds = %0
  %2 = tail call ptr @perfcast_attach_v1(ptr nonnull @perfcast.module) #7
  br label %3

3:                                                ; preds = %1, %0
  %4 = phi ptr [ null, %0 ], [ %2, %1 ]
  %5 = atomicrmw add ptr @perfcast.threads, i32 1 monotonic, align 4
  %6 = shl i32 %5, 4
  %7 = and i32 %6, 2032
  %8 = zext nneg i32 %7 to i64
  %9 = getelementptr i64, ptr @perfcast.spare, i64 %8
  %10 = icmp eq ptr %4, null
  %11 = select i1 %10, ptr %9, ptr %4
  %12 = tail call align 8 ptr @llvm.threadlocal.address.p0(ptr @perfcast.slots)
  store ptr %11, ptr %12, align 8
  ret ptr %11
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare nonnull ptr @llvm.threadlocal.address.p0(ptr nonnull) #4

; Function Attrs: cold disable_sanitizer_instrumentation noinline nounwind willreturn uwtable
define internal preserve_mostcc void @perfcast.tick(i32 %0, ptr %1) #3 {
  %.not = icmp eq ptr @perfcast_tick_v1, null
  br i1 %.not, label %4, label %3

3:                                                ; preds = %2
  tail call void @perfcast_tick_v1(ptr nonnull @perfcast.module, i32 %0, ptr %1) #7
  br label %4

4:                                                ; preds = %3, %2
  ret void
}

; Function Attrs: nonlazybind
declare extern_weak void @perfcast_tick_v1(ptr, i32, ptr) #5

; Function Attrs: cold disable_sanitizer_instrumentation noinline nounwind willreturn uwtable
define internal preserve_mostcc ptr @perfcast.attach_stack() #3 {
  %.not = icmp eq ptr @perfcast_stack_v1, null
  br i1 %.not, label %3, label %1

1:                                                ; preds = %0
  %2 = tail call ptr @perfcast_stack_v1() #7
  br label %3

3:                                                ; preds = %1, %0
  %4 = phi ptr [ null, %0 ], [ %2, %1 ]
  %5 = tail call align 4 ptr @llvm.threadlocal.address.p0(ptr @perfcast.spare_stack)
  %6 = icmp eq ptr %4, null
  %7 = select i1 %6, ptr %5, ptr %4
  %8 = tail call align 8 ptr @llvm.threadlocal.address.p0(ptr @perfcast.stack)
  store ptr %7, ptr %8, align 8
  ret ptr %7
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #4

; Function Attrs: nonlazybind
declare extern_weak ptr @perfcast_attach_v1(ptr) #5

; Function Attrs: nounwind uwtable
define internal void @perfcast.register() #6 {
  %.not = icmp eq ptr @perfcast_register_v1, null
  br i1 %.not, label %2, label %1

1:                                                ; preds = %0
  tail call void @perfcast_register_v1(ptr nonnull @perfcast.module) #7
  br label %2

2:                                                ; preds = %1, %0
  ret void
}

; Function Attrs: nonlazybind
declare extern_weak void @perfcast_register_v1(ptr) #5

; Function Attrs: nonlazybind
declare extern_weak ptr @perfcast_stack_v1() #5

; Function Attrs: nounwind uwtable
define internal void @perfcast.register.2() #6 {
  %.not = icmp eq ptr @perfcast_register_places_v1, null
  br i1 %.not, label %2, label %1

1:                                                ; preds = %0
  tail call void @perfcast_register_places_v1(ptr nonnull @perfcast.places) #7
  br label %2

2:                                                ; preds = %1, %0
  ret void
}

; Function Attrs: nonlazybind
declare extern_weak void @perfcast_register_places_v1(ptr) #5

attributes #0 = { nounwind memory(readwrite) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nofree nounwind willreturn memory(read) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { cold disable_sanitizer_instrumentation noinline nounwind willreturn uwtable "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" }
attributes #4 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { nonlazybind }
attributes #6 = { nounwind uwtable "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" }
attributes #7 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!llvm.ident = !{!7}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "Debian clang version 19.1.7 (3~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: NoDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "steps.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 1, !"wchar_size", i32 4}
!4 = !{i32 8, !"PIC Level", i32 2}
!5 = !{i32 7, !"PIE Level", i32 2}
!6 = !{i32 7, !"uwtable", i32 2}
!7 = !{!"Debian clang version 19.1.7 (3~deb12u1)"}
!8 = distinct !DISubprogram(name: "main", scope: !1, file: !1, line: 5, type: !9, scopeLine: 5, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!9 = !DISubroutineType(types: !10)
!10 = !{}
!11 = !{!"branch_weights", i32 1, i32 1048576}
!12 = !DILocation(line: 6, column: 26, scope: !8)
!13 = !{!14, !14, i64 0}
!14 = !{!"any pointer", !15, i64 0}
!15 = !{!"omnipotent char", !16, i64 0}
!16 = !{!"Simple C/C++ TBAA"}
!17 = !DILocation(line: 6, column: 21, scope: !8)
!18 = !DILocation(line: 7, column: 3, scope: !8)
!19 = !DILocation(line: 6, column: 13, scope: !8)
!20 = !DILocation(line: 7, column: 27, scope: !8)
!21 = !DILocation(line: 8, column: 1, scope: !8)
!22 = !DILocation(line: 7, column: 44, scope: !8)
!23 = !DILocation(line: 7, column: 40, scope: !8)
!24 = distinct !{!24, !18, !25, !26, !27, !28}
!25 = !DILocation(line: 7, column: 56, scope: !8)
!26 = !{!"llvm.loop.mustprogress"}
!27 = !{!"llvm.loop.unroll.disable"}
!28 = !{!"perfcast.site", i32 0}
